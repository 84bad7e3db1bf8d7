#include "lab/events.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <random>

#include "io/error.hpp"
#include "io/format.hpp"

namespace truevec::lab {
namespace {

using Json = nlohmann::json;

constexpr const char* session = "session_id_disabled";

bool wants_json() {
  const char* const format = std::getenv("TRUEVEC_LAB_FORMAT");
  return format != nullptr && io::lower_case(format) == "json";
}

/// Flushed, so that a lab that crashes has printed how far it came.
void print_line(const std::string& text) {
  std::fputs((text + '\n').c_str(), stdout);
  std::fflush(stdout);
}

/// On one line with a space after each colon and comma, which graders match as text.
void print_json(const Json& event) {
  std::string line;
  for (const char c : event.dump(0, ' ', false, Json::error_handler_t::replace)) {
    if (c != '\n') {
      line += c;
    } else if (line.ends_with(',')) {
      line += ' ';
    }
  }
  print_line(line);
}

std::string uuid() {
  std::random_device random;
  std::string id = "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx";
  for (char& c : id) {
    if (c == 'x') c = "0123456789abcdef"[random() % 16];
  }
  return id;
}

void print_event(const char* type, Json data) {
  const std::string id = uuid();
  data.update({{"id", id}, {"mpi_rank", 0}, {"session_id", session}});
  print_json({{"data", std::move(data)}, {"id", id}, {"session_id", session}, {"type", type}});
}

}  // namespace

std::int64_t now() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

void log(Site site, const char* level, const std::string& message) {
  if (!wants_json()) return print_line(message);
  print_event("logger", {{"file", site.file},
                         {"function", site.function},
                         {"line", site.line},
                         {"level", io::concat(level[0], io::lower_case(level + 1))},
                         {"message", message},
                         {"time", now()}});
}

void print_timer(const Timer& timer) {
  const std::int64_t elapsed = timer.stop_time - timer.start_time;
  if (!wants_json()) {
    return print_line(io::concat("[TIME][", timer.kind, "][", timer.message, "][", timer.start.file,
                                 ": ", timer.start.line, '-', timer.stop.line,
                                 "] Elapsed time: ", static_cast<double>(elapsed) / 1e6, " ms"));
  }
  print_event("timer", {{"kind", timer.kind},
                        {"message", timer.message},
                        {"idx", timer.index},
                        {"parent_id", timer.parent},
                        {"stopped", true},
                        {"elapsed_time", elapsed},
                        {"start_file", timer.start.file},
                        {"start_function", timer.start.function},
                        {"start_line", timer.start.line},
                        {"start_time", timer.start_time},
                        {"end_file", timer.stop.file},
                        {"end_function", timer.stop.function},
                        {"end_line", timer.stop.line},
                        {"end_time", timer.stop_time}});
}

void print_verdict(const std::string& fault) {
  const std::string pass = "The solution is correct";
  if (wants_json()) {
    const Json data{{"correctq", fault.empty()}, {"message", fault.empty() ? pass : fault}};
    return print_json({{"data", data}, {"type", "solution"}});
  }
  if (!fault.empty()) std::fprintf(stderr, "%s\n", fault.c_str());
  print_line(fault.empty() ? pass : "The solution is NOT correct");
}

}  // namespace truevec::lab
