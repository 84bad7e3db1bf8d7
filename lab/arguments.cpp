#include "lab/arguments.hpp"

#include <deque>

#include "io/error.hpp"
#include "io/file.hpp"
#include "lab/events.hpp"

namespace truevec::lab {
namespace {

/// What an Arguments points into. Labs copy those freely and never release them.
struct Storage {
  std::vector<std::string> inputs;
  std::vector<char*> pointers;
  std::deque<std::string> values;
};

std::deque<Storage>& storage() {
  static auto& all = *new std::deque<Storage>(1);
  return all;
}

Arguments parse(int argc, const char* const* argv) {
  Storage& kept = storage().emplace_back();
  Arguments arguments{};
  for (int i = 1; i < argc; ++i) {
    const char* const option = argv[i];
    if (option[0] != '-') continue;
    const auto value = [&] {
      if (++i == argc) io::fail("the option ", option, " needs a value");
      return kept.values.emplace_back(argv[i]).data();
    };
    // Only the first letter counts: scripts in use write -input and -type.
    switch (option[1]) {
      case 'i':
        kept.inputs = io::split_paths(value());
        break;
      case 'e':
        arguments.expected = value();
        break;
      case 'o':
        arguments.output = value();
        break;
      case 't':
        arguments.kind = value();
        break;
      case 's':
        value();
        break;
      case 'h':
        log(TRUEVEC_LAB_SITE, "INFO", io::concat("Usage: ", argv[0], " OPTIONS\n", options_help));
        break;
      default:
        log(TRUEVEC_LAB_SITE, "ERROR", io::concat("Unexpected program option ", option));
    }
  }
  for (std::string& path : kept.inputs) kept.pointers.push_back(path.data());
  arguments.input_count = static_cast<int>(kept.pointers.size());
  arguments.inputs = kept.pointers.data();
  return arguments;
}

}  // namespace

const char* const options_help =
    "  -i FILE[,FILE]  The inputs: .raw, .dat, .csv, .tsv or .npy\n"
    "  -e FILE         Compare the result with this file\n"
    "  -o FILE         Write the result to this file\n"
    "  -t KIND         The kind of result, such as vector or matrix";

const std::vector<std::string>& named_inputs() { return storage().back().inputs; }

Arguments read_arguments(int argc, const char* const* argv) {
  return or_exit([&] { return parse(argc, argv); });
}

char* input_file(const Arguments& arguments, int index) {
  return or_exit([&] {
    if (index < 0 || index >= arguments.input_count) {
      io::fail("the program asks for input file ", index + 1L, ", but -i names ",
               arguments.input_count, "; list the inputs as in -i input0.raw,input1.raw");
    }
    return arguments.inputs[index];
  });
}

}  // namespace truevec::lab
