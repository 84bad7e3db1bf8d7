#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <cmath>
#include <csignal>
#include <functional>
#include <iostream>

#include "cli/devices.hpp"
#include "cli/generate.hpp"
#include "cli/grade.hpp"
#include "cli/job.hpp"
#include "io/error.hpp"
#include "io/file.hpp"
#include "io/number.hpp"
#include "truevec/version.hpp"

namespace truevec::cli {
namespace {

enum ExitStatus { done = 0, mismatch = 1, error = 2 };

/// Reads every argument into its own fields, then runs the one command that was named.
class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", io::concat("truevec ", version()),
                          "Print the version and exit");
    app_.require_subcommand(0, 1);
    app_.footer(
        "Example: truevec add -i a.raw,b.raw -o sum.raw\n"
        "'truevec SUBCOMMAND --help' lists a subcommand's options.\n"
        "Exit status: 0 done, 1 not the expected result, 2 error.");
    for (const Command& command : commands()) add_command(command);
    add_devices();
    add_generate();
    add_grade();
  }

  int run(int argc, char** argv) {
    // What follows `--` is another program's, and must reach it untouched.
    if (argc > 1 && argv[1] == std::string_view("grade")) {
      char** const end = argv + argc;
      char** const dashes = std::find(argv, end, std::string_view("--"));
      if (dashes != end) grading_.command.assign(dashes + 1, end);
      argc = static_cast<int>(dashes - argv);
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& mistake) {
      const auto named = app_.get_subcommands();
      if (named.empty() && argv[1][0] != '-') {
        io::fail("there is no subcommand ", io::excerpt(argv[1]), "; see 'truevec --help'");
      }
      io::fail(mistake.what(), "; see 'truevec ",
               named.empty() ? "" : named.front()->get_name() + " ", "--help'");
    }
    if (app_.get_subcommands().empty()) {
      std::cerr << app_.help();
      return error;
    }
    return correct_ ? done : mismatch;
  }

 private:
  void add_command(const Command& command) {
    CLI::App& sub = *app_.add_subcommand(command.name, command.summary);
    const bool one_input = command.operation.inputs == 1;
    sub.footer(
        "Files are .raw or .dat (a count, then the values), .csv, .tsv, .txt or .npy.\n"
        "- is a table on stdin or stdout. With neither -o nor -e, the result goes to stdout.");
    sub.add_option("-i,--input", job_.inputs, one_input ? "The input file" : "The two input files")
        ->option_text(one_input ? "FILE" : "FILE,FILE")
        ->required();
    sub.add_option("-o,--output", job_.output, "Write the result to this file")
        ->option_text("FILE");
    sub.add_option("-e,--expected", job_.expected, "Compare the result with this file")
        ->option_text("FILE");
    add_tolerance(sub, job_.tolerance, "equal to the digits written; for .raw, up to 0.2");
    sub.add_option_function<std::string>(
           "--type", [this](const std::string& name) { job_.type = type_named(name); },
           "Read text as " + io::type_names() + " (default: f64; f32 for .raw)")
        ->option_text("TYPE");
    add_text_options(sub, command);
    add_axis_options(sub, command);
    add_table_options(sub, command);
    sub.add_option("--backend", job_.backend, "One of 'truevec devices' (default: a GPU, else cpu)")
        ->option_text("NAME");
    sub.add_option("--streams", job_.streams, "Use N GPU streams, 1 to 32 (default: automatic)")
        ->option_text("N")
        ->check(CLI::Range(1, 32));
    sub.add_flag("--stats", job_.stats, "Report times and bytes moved on stderr");
    sub.add_option("-t", "Accepted as in the CUDA labs; files give the shape")
        ->option_text("vector|matrix")
        ->check(CLI::IsMember({"vector", "matrix"}, CLI::ignore_case));
    sub.callback([this, &command] { run_command(command); });
  }

  void add_text_options(CLI::App& sub, const Command& command) {
    io::TextFlags& text = job_.text;
    sub.add_option("--columns", text.columns, "Read these columns: names, or numbers from 1")
        ->option_text("NAME,...")
        ->delimiter(',')
        ->allow_extra_args(false);
    CLI::Option* header = sub.add_flag_callback(
        "--header", [&text] { text.header = true; }, "The first row of a table is names");
    sub.add_flag_callback(
           "--no-header", [&text] { text.header = false; }, "The first row of a table is data")
        ->excludes(header);
    sub.add_option("--skip-lines", text.skip_lines, "Skip the first N lines of text")
        ->option_text("N")
        ->check(CLI::Range(0, INT_MAX));
    sub.add_option_function<std::string>(
           "--decimal", [&text](const std::string& mark) { text.decimal = mark[0]; },
           "The decimal mark; the other may stand between thousands")
        ->option_text(".|,")
        ->check(CLI::IsMember({".", ","}));
    if (!command.has_axes()) return;
    sub.add_option("--missing", text.missing, "One more mark of a missing value; may be repeated")
        ->option_text("MARK")
        ->allow_extra_args(false);
  }

  /// A command that has no use for an option hides it, and says which commands do.
  static void offer(const Command& command, CLI::Option* option, bool (Command::*has)() const) {
    if ((command.*has)()) return;
    const std::string refusal = io::concat(option->get_name(), " is for ",
                                           commands_that(std::mem_fn(has)), ", not ", command.name);
    option->group("")->each([refusal](const std::string&) { io::fail(refusal); });
  }

  void add_table_options(CLI::App& sub, const Command& command) {
    offer(
        command,
        sub.add_option("--by", job_.text.keys, "Group a table's rows by the text in these columns")
            ->option_text("NAME,...")
            ->delimiter(',')
            ->allow_extra_args(false),
        &Command::has_axes);
    offer(command,
          sub.add_option("--window", job_.window, "Reduce every run of N rows of a table")
              ->option_text("N")
              ->check(CLI::Range(1, INT_MAX)),
          &Command::has_windows);
    offer(command,
          sub.add_option("--weights", job_.text.partner, "Weigh a table's rows by this column")
              ->option_text("NAME"),
          &Command::has_weights);
    offer(command,
          sub.add_option("--with", job_.text.partner, "Pair a table's other columns with this one")
              ->option_text("NAME"),
          &Command::has_partner);
  }

  void add_axis_options(CLI::App& sub, const Command& command) {
    const auto add_axes = [this](const std::vector<std::string>& words) {
      for (const std::string& word : words) {
        if (io::parse_number(word, job_.axes.emplace_back()) == io::Parsed::ok) continue;
        io::fail("--axis takes whole numbers, not ", io::excerpt(word));
      }
    };
    offer(command,
          sub.add_option_function<std::vector<std::string>>(
                 "--axis", add_axes,
                 command.running ? "Run along this axis, from 0; -1 is the last (default: flatten)"
                                 : "Reduce these axes, from 0; -1 is the last (default: all)")
              ->option_text(command.running ? "N" : "N,N,...")
              ->delimiter(',')
              ->allow_extra_args(false),
          &Command::has_axes);
    offer(command,
          sub.add_flag("--skip-nan", job_.options.skip_nan,
                       "Leave out NaN, and the empty and NA cells of text"),
          &Command::has_axes);
    offer(command,
          sub.add_option("--ddof", job_.options.correction,
                         "Divide by the count less this correction (default: 0)")
              ->option_text("X")
              ->check(CLI::Number),
          &Command::has_ddof);
  }

  void run_command(const Command& command) {
    job_.command = command;
    if (command.has_weights() && job_.text.partner)
      job_.command.operation = detail::facts(detail::Op::weighted_mean);
    if (job_.is_on_table() && command.has_partner() && !job_.text.partner)
      io::fail(command.name, " takes --by and --window for one table, whose column --with names");
    if (job_.is_on_table() && !job_.axes.empty() && job_.axes != std::vector<std::int64_t>{0})
      io::fail("--by, --window, --weights and --with go down the rows, and take no other --axis");
    if (!job_.text.keys.empty() && job_.expected)
      io::fail("-e compares numbers alone, and the result of --by has keys");
    const int inputs = job_.text.partner ? 1 : command.operation.inputs;
    for (const std::string& list : std::exchange(job_.inputs, {})) {
      std::ranges::copy(io::split_paths(list), std::back_inserter(job_.inputs));
    }
    if (std::ssize(job_.inputs) != inputs) {
      io::fail(command.name, " takes ",
               inputs == 1 ? "one input file" : "two input files, as in -i a.raw,b.raw",
               ", but got ", job_.inputs.size());
    }
    correct_ = cli::run(job_);
  }

  void add_devices() {
    CLI::App& sub = *app_.add_subcommand("devices", "List the backends and what each can run on");
    const CLI::Option* json = sub.add_flag("--json")->description("Print the list as JSON");
    sub.callback([json] { (*json ? print_devices_as_json : print_devices)(std::cout, devices()); });
  }

  void add_generate() {
    CLI::App& sub = *app_.add_subcommand("generate", "Write datasets for a CUDA lab");
    sub.footer("Example: truevec generate add Dataset");
    sub.add_option("LAB", dataset_.lab, "Which lab the sets are for")
        ->option_text("add|sum")
        ->required()
        ->check(CLI::IsMember({"add", "sum"}));
    sub.add_option("DIR", dataset_.folder, "Where the sets go, as DIR/0, DIR/1, ...")
        ->option_text(" ")
        ->required();
    sub.add_option("--sizes", dataset_.sizes, "Each set's length (default: the lab's ten)")
        ->option_text("N,N,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(1, INT_MAX));
    sub.add_option("--seed", dataset_.seed, "For the random values (default: 1, as in the labs)")
        ->option_text("N")
        ->check(CLI::Range(1U, UINT_MAX));
    sub.callback([this] { generate(dataset_); });
  }

  void add_grade() {
    CLI::App& sub =
        *app_.add_subcommand("grade", "Run a lab program on every dataset, and check it");
    sub.footer(
        "The program comes last: truevec grade DIR -- PROGRAM [ARGS]\n"
        "It also gets -e, -i and -o for each set, and -t vector unless ARGS has a -t.\n"
        "It passes if it exits with 0 and its -o file matches the set's output.raw.");
    sub.add_option("DIR", grading_.folder, "The datasets, as 'truevec generate' writes them")
        ->option_text(" ")
        ->required();
    sub.add_option("--timeout", grading_.seconds, "The time limit for each set (default: 10)")
        ->option_text("SECONDS");
    add_tolerance(sub, grading_.tolerance, "0.2");
    sub.allow_extras();
    sub.callback([this, &sub] {
      if (grading_.command.empty()) {
        io::fail("name the program after '--', as in: truevec grade Dataset -- ./VectorAdd");
      }
      if (sub.remaining_size() != 0) throw CLI::ExtrasError(sub.remaining());
      if (!(grading_.seconds > 0)) io::fail("--timeout must be more than 0 seconds");
      correct_ = grade(grading_);
    });
  }

  static void add_tolerance(CLI::App& sub, auto& tolerance, const char* usual) {
    const auto set = [&tolerance](double value) {
      if (!std::isfinite(value) || value < 0) io::fail("--tolerance must be finite, and 0 or more");
      tolerance = value;
    };
    sub.add_option_function<double>(
           "--tolerance", set,
           io::concat("The largest difference that passes (default: ", usual, ')'))
        ->option_text("X");
  }

  static io::Type type_named(const std::string& name) {
    if (const auto type = io::type_named(name)) return *type;
    io::fail("--type must be ", io::type_names(), ", not ", io::excerpt(name));
  }

  CLI::App app_{"Vector operations on array files, with exactly rounded reductions.", "truevec"};
  Job job_;
  Dataset dataset_;
  Grading grading_;
  bool correct_ = true;
};

}  // namespace
}  // namespace truevec::cli

int main(int argc, char** argv) {
  // A limit on file size is then a failed write, with a message, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = truevec::cli::CommandLine().run(argc, argv);
    if (!std::cout.flush()) truevec::io::fail("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "truevec: out of memory\n";
  } catch (const std::exception& failure) {
    std::cerr << "truevec: " << failure.what() << '\n';
  }
  return truevec::cli::error;
}
