#include <CLI/CLI.hpp>
#include <iostream>

#include "io/file.hpp"
#include "perf/arguments.hpp"
#include "perf/report/report.hpp"
#include "perf/tables/tables.hpp"
#include "perf/targets/scorecard.hpp"
#include "truevec/version.hpp"

namespace truevec::perf {
namespace {

using Words = std::vector<std::string>;

struct Options {
  std::string format = "markdown";
  std::string output;
  std::string chart;
  int repeats = 0;
  OpsOptions ops;
  TargetOptions targets;
  PipelineOptions pipeline;
  AccuracyOptions accuracy;
  ReportOptions report;
};

/// An option that takes a comma-separated list.
CLI::Option* add_list(CLI::App& command, const std::string& flag, const std::string& help,
                      const std::function<void(const Words&)>& take) {
  const auto checked = [flag, take](const Words& words) {
    try {
      take(words);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(flag, error.what());
    }
  };
  return command.add_option_function<Words>(flag, checked, help)->delimiter(',')->type_name("LIST");
}

template <class T>
void add_choices(CLI::App& command, const std::string& flag, std::vector<T>& chosen,
                 const std::vector<T>& all) {
  add_list(command, flag, "all, or any of " + listed(all) + " [" + listed(chosen, ",") + "]",
           [&chosen, all](const Words& words) { chosen = parse_choices(words, all); });
}

/// The first `count` values of an enum.
template <class Enum>
std::vector<Enum> values_of(std::size_t count) {
  std::vector<Enum> values(count);
  for (std::size_t k = 0; k < count; ++k) values[k] = static_cast<Enum>(k);
  return values;
}

void add_sizes(CLI::App& command, std::vector<std::size_t>& sizes, const std::string& help) {
  add_list(command, "--sizes", help, [&sizes](const Words& words) { sizes = parse_sizes(words); });
}

void add_size(CLI::App& command, const std::string& flag, std::size_t& size,
              const std::string& help) {
  add_list(command, flag, help, [&size](const Words& words) {
    const auto sizes = parse_sizes(words);
    if (sizes.size() != 1 || sizes[0] < 64)
      throw std::invalid_argument("give one size, of 64 or more");
    size = sizes[0];
  })->type_name("N");
}

void add_backends(CLI::App& command, Words& backends) {
  add_list(command, "--backends", "Backends to time [all that can run]",
           [&backends](const Words& words) { backends = words; });
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help,
                      Options& options) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("--format", options.format, "How to write the table [markdown]")
      ->check(CLI::IsMember(Words{"markdown", "csv", "json"}));
  command.add_option("-o,--output", options.output, "Write the table to this file, not to stdout");
  command
      .add_option("--repeats", options.repeats, "Timed runs of each call [more for short calls]")
      ->check(CLI::Range(1, 100'000));
  return command;
}

CLI::App& add_ops(CLI::App& app, Options& options) {
  OpsOptions& ops = options.ops;
  CLI::App& command = add_command(app, "ops", "Time operations beside their peers", options);
  add_choices(command, "--ops", ops.grid.ops, offered_ops());
  add_backends(command, ops.backends);
  add_choices(command, "--types", ops.grid.types, values_of<Type>(detail::type_count));
  add_sizes(command, ops.grid.sizes,
            "Element counts, such as 96000, 1e6 or 2^20; 1e3..2^30 sweeps that range, odd sizes "
            "too [96000,2^20,2^24]");
  add_list(command, "--strides", "Strides of all the arrays, in elements [1]",
           [&](const Words& words) { ops.grid.strides = parse_strides(words); });
  add_list(command, "--offsets",
           "Elements by which the arrays miss alignment: one number, or x:y:out [0]",
           [&](const Words& words) { ops.grid.offsets = parse_offsets(words); });
  add_choices(command, "--data", ops.grid.data, values_of<Data>(data_names.size()));
  command.add_flag("!--no-gpu-peers", ops.gpu_peers, "Leave out CUB, cuBLAS and the plain kernels");
  command.add_flag("--native-loop", ops.native_loop,
                   "Compare the CPU with an OpenMP loop built for the build machine's processor");
  command.add_option("--chart", options.chart, "Also draw GB/s against the size, in this SVG file");
  return command;
}

CLI::App& add_targets(CLI::App& app, Options& options) {
  TargetOptions& targets = options.targets;
  CLI::App& command = add_command(app, "targets", "Judge the project's speed targets", options);
  Words groups;
  for (const TargetGroup& group : target_groups(targets.backend)) groups.push_back(group.name);
  command.add_option("groups", targets.groups, "Groups of targets [all that can run]")
      ->delimiter(',')
      ->check(CLI::IsMember(groups));
  command.add_option("--backend", targets.backend, "What the GPU groups measure [cuda]");
  add_sizes(command, targets.sizes, "Element counts to use in place of each target's own");
  add_list(command, "--only", "Run the rows whose name contains one of these, such as 'sum f32'",
           [&](const Words& words) { targets.only = words; });
  command.add_flag("--summary", targets.summary,
                   "Give a row for each group and limit, and the cases to stderr");
  command.add_flag("--compact", targets.compact,
                   "Print only our time in us and the ratio, with * on a miss; -o gets the table");
  return command;
}

CLI::App& add_pipeline(CLI::App& app, Options& options) {
  PipelineOptions& pipeline = options.pipeline;
  CLI::App& command = add_command(
      app, "pipeline",
      "Time host arrays through the GPU, beside hand-written pipelines and the CPU", options);
  command.add_option("--backend", pipeline.backend, "The GPU backend [cuda]");
  add_choices(command, "--ops", pipeline.ops, offered_ops());
  add_sizes(command, pipeline.sizes, "Element counts [96000,2^26]");
  command.add_option("--streams", pipeline.streams, "Numbers of streams [1,2,4,8,16,32]")
      ->delimiter(',')
      ->check(CLI::Range(1, 32));
  return command;
}

CLI::App& add_accuracy(CLI::App& app, Options& options) {
  CLI::App& command = add_command(
      app, "accuracy", "Show error and time against the input's condition number", options);
  add_backends(command, options.accuracy.backends);
  add_size(command, "--size", options.accuracy.size, "Element count [2^22]");
  return command;
}

CLI::App& add_report(CLI::App& app, ReportOptions& report) {
  CLI::App& command = *app.add_subcommand(
      "report", "Write what the CUDA labs ask for, as an HTML page, Markdown and CSV");
  command.add_option("directory", report.directory, "Where to write; made if need be")->required();
  add_size(command, "--max-size", report.max_size,
           "Use no longer arrays, for a quick run or a small GPU [the labs' 460800000]");
  return command;
}

/// Names the first backend's hardware.
std::string caption(const Bench& bench, const Options& options) {
  const std::string backend = bench.choose_backends(options.ops.backends).front();
  const auto device = std::ranges::find(bench.devices(), backend, &Device::backend);
  return "truevec " + std::string(version()) + " on " + device->name;
}

int run(int argc, char** argv) {
  CLI::App app("Measures truevec beside its peers, and checks every timed result.", "truevec-perf");
  app.footer("Exit status: 0 done, 1 a wrong result, 2 an error. A missed target is neither.");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);
  Options options;
  const CLI::App& ops = add_ops(app, options);
  const CLI::App& targets = add_targets(app, options);
  const CLI::App& pipeline = add_pipeline(app, options);
  add_accuracy(app, options);
  const CLI::App& report = add_report(app, options.report);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  Bench bench(options.repeats);
  if (report) {
    write_report(bench, options.report);
    return bench.exit_status();
  }
  // Opened first, so that no measuring is wasted.
  std::optional<io::OutputFile> output;
  std::optional<io::OutputFile> chart;
  if (!options.output.empty()) output.emplace(options.output);
  if (!options.chart.empty()) chart.emplace(options.chart);
  const Table table = ops        ? measure_ops(bench, options.ops)
                      : targets  ? measure_targets(bench, options.targets)
                      : pipeline ? measure_pipeline(bench, options.pipeline)
                                 : measure_accuracy(bench, options.accuracy);
  const std::string text = to_document(options.format, describe_system(bench), table);
  if (options.targets.compact) {
    std::cout << table.note << '\n';
  } else if (!output) {
    std::cout << text;
  }
  const bool printed = static_cast<bool>(std::cout.flush());
  if (output) output->write(text), output->commit();
  if (chart)
    chart->write(to_svg_file(rate_charts(table), caption(bench, options))), chart->commit();
  if (!printed) throw std::runtime_error("cannot write to standard output");
  return bench.exit_status();
}

}  // namespace
}  // namespace truevec::perf

int main(int argc, char** argv) {
  try {
    return truevec::perf::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "truevec-perf: " << error.what() << '\n';
    return 2;
  }
}
