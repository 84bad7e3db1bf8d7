#include "lab/programs/program.hpp"

#include <string_view>

#include "io/error.hpp"
#include "io/format.hpp"
#include "io/number.hpp"
#include "lab/arguments.hpp"
#include "lab/events.hpp"
#include "lab/solution.hpp"

namespace truevec::lab {
namespace {

void print_help(const Program& program) {
  std::cout << program.summary << "\nUsage: " << program.name << " -i "
            << (program.input_count == 1 ? "FILE" : "FILE,FILE") << " [OPTIONS]\n"
            << options_help << '\n';
  if (program.default_streams != 0) {
    std::cout << "  --streams N     From 1 to 32 (default: " << program.default_streams << ")\n";
  }
  std::cout << "It runs on a GPU if there is one; TRUEVEC_BACKEND names another backend.\n"
               "Exit status: 0 done, 1 not the expected result, 2 error.\n";
}

/// Takes --streams out of the words, which leaves the labs' own options.
int take_streams(std::vector<const char*>& words, int streams) {
  constexpr std::string_view option = "--streams";
  std::vector<const char*> rest;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word.substr(0, word.find('=')) != option) {
      rest.push_back(words[i]);
      continue;
    }
    const std::string_view value = word != option       ? word.substr(option.size() + 1)
                                   : ++i < words.size() ? words[i]
                                                        : "";
    if (io::parse_number(value, streams) != io::Parsed::ok || streams < 1 || streams > 32) {
      io::fail("--streams takes a number from 1 to 32, not ", io::excerpt(value));
    }
  }
  words = std::move(rest);
  return streams;
}

std::vector<Input> import_inputs(const Arguments& arguments) {
  gpuTKTime_start(Generic, "Importing data and creating memory on host");
  std::vector<Input> inputs(arguments.inputs, arguments.inputs + arguments.input_count);
  gpuTKTime_stop(Generic, "Importing data and creating memory on host");

  const Input& x = inputs.front();
  const Input& y = inputs.back();
  if (x.rows != y.rows || x.columns != y.columns) {
    io::fail("the inputs differ in shape: ", arguments.inputs[0], " has ", x.rows, " x ", x.columns,
             " values, and ", arguments.inputs[1], " has ", y.rows, " x ", y.columns);
  }
  return inputs;
}

bool solve(const Program& program, std::vector<const char*> words) {
  const int streams = program.default_streams ? take_streams(words, program.default_streams) : 0;
  Arguments arguments = read_arguments(static_cast<int>(words.size()), words.data());
  if (arguments.input_count != program.input_count) {
    io::fail(program.name, " takes ", program.input_count == 1 ? "-i FILE" : "-i FILE,FILE",
             "; see '", program.name, " --help'");
  }
  std::string kind = io::lower_case(arguments.kind ? arguments.kind : "vector");
  if (kind != "vector" && kind != "matrix") {
    io::fail("-t takes vector or matrix, not ", io::excerpt(kind));
  }
  arguments.kind = kind.data();

  const Answer answer = program.solve({import_inputs(arguments), streams});
  const std::string fault =
      find_fault(arguments, answer.values.data(), answer.rows, answer.columns);
  if (arguments.expected) print_verdict(fault);
  return fault.empty();
}

}  // namespace

int run(const Program& program, int argc, char** argv) {
  const std::vector<const char*> words(argv, argv + argc);
  if (std::ranges::any_of(words, [](std::string_view w) { return w == "-h" || w == "--help"; })) {
    print_help(program);
    return 0;
  }
  return or_exit([&] { return solve(program, words) ? 0 : 1; });
}

}  // namespace truevec::lab
