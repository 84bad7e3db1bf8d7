#include "cli/grade.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/process.hpp"
#include "io/comparison.hpp"
#include "io/error.hpp"

namespace truevec::cli {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr)
      io::fail(path_, ": cannot create: ", std::strerror(errno));
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const char* name) const { return fs::path(path_) / name; }

 private:
  std::string path_ = fs::temp_directory_path() / "truevec_XXXXXX";
};

void append(std::string& list, const char* separator, const std::string& item) {
  if (!list.empty() && !item.empty()) list += separator;
  list += item;
}

/// The names in a folder, with 2 before 10.
std::vector<std::string> names_in(const fs::path& folder, auto wanted) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (wanted(entry.path())) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return names;
}

std::vector<std::string> files_named(const fs::path& set, const char* prefix) {
  return names_in(set, [&](const fs::path& file) {
    const std::string name = file.filename();
    // In a lab's folder, a .txt file is characters or someone's notes.
    const auto format = io::known_format(name);
    return name.starts_with(prefix) && format && format != io::Format::txt;
  });
}

bool is_set(const fs::path& path) {
  return fs::is_directory(path) &&
         !(files_named(path, "input").empty() && files_named(path, "output.").empty());
}

/// Text is read as f64, which holds the labs' integers as well as their reals.
std::string difference(const std::string& output, const io::Reader& expected,
                       double tolerance) try {
  const io::Reader actual(output, {io::Type::f64});
  const io::ArrayInfo& info = actual.info();
  io::Comparison comparison(expected, info, {tolerance});
  if (!comparison.shapes_match()) {
    return io::concat("it wrote ", io::describe(info.shape), " values instead of ",
                      io::describe(expected.info().shape));
  }
  std::vector<double> values(io::count(info.shape));
  actual.read(io::whole(info.shape), info.order, values.data());
  comparison.compare(io::whole(info.shape), values.data());
  const auto& first = comparison.first();
  if (!first) return {};
  return io::concat(comparison.mismatches(), " of ", values.size(), " values differ, the first ",
                    first->describe());
} catch (const io::Error& error) {
  return io::concat("its output is unreadable: ", error.what());
}

/// The most that a program may write to -o. A float with six decimals takes up to 47 characters.
std::uintmax_t output_limit(const io::Reader& expected) {
  return (1 << 20) + 64 * io::count(expected.info().shape);
}

std::string failure(const Ending& ending, double seconds) {
  if (ending.how == Ending::How::timed_out) return io::concat("timed out after ", seconds, " s");
  if (ending.how == Ending::How::signalled) {
    return io::concat("killed by signal ", ending.code, " (", strsignal(ending.code), ')');
  }
  return ending.code == 0 ? "" : io::concat("exit status ", ending.code);
}

/// A lab may log each message as a line of JSON.
std::string message_in(const std::string& line) {
  const auto event = nlohmann::json::parse(line, nullptr, false);
  const auto message = "/data/message"_json_pointer;
  return event.contains(message) && event[message].is_string() ? event[message].get<std::string>()
                                                               : line;
}

/// Why the program fails on this set, or nothing.
std::string find_fault(const Grading& grading, fs::path set) {
  const std::vector<std::string> inputs = files_named(set, "input");
  const std::vector<std::string> outputs = files_named(set, "output.");
  if (inputs.empty()) return "the set has no input.raw or input0.raw";
  if (outputs.empty()) return "the set has no output.raw";
  std::optional<io::Reader> expected;
  try {
    expected.emplace(set / outputs.front(), io::TextOptions{io::Type::f64});
  } catch (const io::Error& error) {
    return error.what();
  }

  const ScratchFolder scratch;
  // A comma would split the -i list, and libwb misreads one that has a hyphen.
  if (set.native().find_first_of(",-") != std::string::npos) {
    fs::create_directory_symlink(fs::absolute(set), scratch / "set");
    set = scratch / "set";
  }
  const std::string output = scratch / "result.raw";
  std::string list;
  for (const std::string& name : inputs) append(list, ",", set / name);
  std::vector<std::string> command = grading.command;
  if (std::ranges::find(command, "-t") == command.end()) {
    command.insert(command.end(), {"-t", "vector"});
  }
  command.insert(command.end(), {"-e", set / outputs.front(), "-i", list, "-o", output});

  const std::uintmax_t limit = output_limit(*expected);
  const auto too_large = [&] {
    std::error_code absent;
    return fs::file_size(output, absent) > limit && !absent;
  };
  const Ending ending = run_process(command, grading.seconds, too_large);
  if (ending.how == Ending::How::stopped || too_large()) {
    return io::concat("it wrote more than the limit of ", limit, " bytes to the -o file");
  }
  std::string fault = failure(ending, grading.seconds);
  if (fs::is_regular_file(output)) {
    append(fault, "; ", difference(output, *expected, grading.tolerance));
    return fault;
  }
  if (fault.empty()) fault = "it wrote no file at the path given by -o";
  if (ending.last_words.empty()) return fault;
  return io::concat(fault, "; it said ", io::excerpt(message_in(ending.last_words), 200));
}

}  // namespace

bool grade(const Grading& grading) {
  if (!fs::is_directory(grading.folder)) io::fail(grading.folder, ": there is no such folder");
  const std::vector<std::string> sets = names_in(grading.folder, is_set);
  if (sets.empty()) {
    io::fail(grading.folder,
             " has no sets: folders such as 0 and 1, each with input0.raw and output.raw");
  }
  std::size_t passed = 0;
  for (const std::string& set : sets) {
    const std::string fault = find_fault(grading, fs::path(grading.folder) / set);
    std::cout << "Set " << set << ": " << (fault.empty() ? "Same" : "Different or error: " + fault)
              << '\n'
              << std::flush;
    passed += fault.empty() ? 1 : 0;
  }
  std::cout << passed << " of " << sets.size() << " sets passed\n";
  return passed == sets.size();
}

}  // namespace truevec::cli
