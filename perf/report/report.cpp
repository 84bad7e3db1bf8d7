#include "perf/report/report.hpp"

#include <cstdio>
#include <filesystem>

#include "io/file.hpp"
#include "perf/report/parts.hpp"
#include "perf/tables/tables.hpp"

namespace truevec::perf {
namespace {

std::string dimensions(const std::array<int, 3>& sizes) {
  return std::to_string(sizes[0]) + " x " + std::to_string(sizes[1]) + " x " +
         std::to_string(sizes[2]);
}

void system_part(Lab& lab, Section& section) {
  section.tables.push_back(describe_system(lab.bench));
  if (!lab.has_gpu_for("the device's properties", section)) return;
  const GpuProperties& gpu = *lab.bench.gpu(lab.backend);
  section.tables.push_back({"Device",
                            "",
                            {"property", "value"},
                            {{"compute capability", std::to_string(gpu.compute_major) + "." +
                                                        std::to_string(gpu.compute_minor)},
                             {"multiprocessors", gpu.multiprocessors},
                             {"global memory (bytes)", gpu.global_memory},
                             {"constant memory (bytes)", gpu.constant_memory},
                             {"shared memory per block (bytes)", gpu.shared_memory_per_block},
                             {"warp size (threads)", gpu.warp_size},
                             {"most threads per block", gpu.max_threads_per_block},
                             {"largest block (threads)", dimensions(gpu.max_block)},
                             {"largest grid (blocks)", dimensions(gpu.max_grid)},
                             {"peak bandwidth (GB/s)", gpu.peak_bandwidth / 1e9}}});
}

void streams_part(Lab& lab, Section& section) {
  section.paragraphs.emplace_back(
      "Streams let one segment's copies overlap another's kernel and its copy back. That takes "
      "pinned memory, and segments long enough to repay the calls that queue them. Dotted levels "
      "do not depend on the number of streams. The CPU needs no copies at all.");
  const bool has_gpu = lab.has_gpu_for("every method but the CPU", section);
  PipelineOptions options{.backend = lab.backend, .sizes = {lab.size(96'000)}};
  if (lab.max_size > 96'000) options.sizes.push_back(lab.size(1 << 25));
  const Table& table = section.tables.emplace_back(measure_pipeline(lab.bench, options));
  if (!has_gpu) return;
  for (const Table& of_size : table.split({"n"})) {
    for (const Table& part : of_size.split({"memory"})) {
      const std::string title = "Add of " + of_size.title + " elements, " + part.title;
      section.charts.push_back(
          line_chart(title, part, {"method"}, "streams", "time (us)", Scale::linear));
    }
  }
}

void backends_part(Lab& lab, Section& section) {
  section.paragraphs.emplace_back(
      "Each backend works on arrays in its own memory, beside its peers. Higher rates are better. "
      "As a sum's terms cancel more, ordinary arithmetic loses digits; an exact backend loses "
      "none, and pays in time only when they cancel very far.");
  const bool has_gpu = lab.has_gpu_for("the GPU backends and their peers", section);
  OpsOptions options;
  options.grid.sizes = {lab.size(1000)};
  for (const std::size_t size : {10'000, 96'000, 1 << 20, 1 << 23, 1 << 26}) {
    if (size <= lab.size(has_gpu ? 1 << 26 : 1 << 23)) options.grid.sizes.push_back(size);
  }
  section.charts = rate_charts(section.tables.emplace_back(measure_ops(lab.bench, options)));

  const Table& accuracy =
      section.tables.emplace_back(measure_accuracy(lab.bench, {.size = lab.size(1 << 22)}));
  for (const Table& part : accuracy.split({"op", "type"})) {
    if (!part.title.starts_with("sum")) continue;
    for (const char* column : {"error (ulps)", "time (us)"}) {
      section.charts.push_back(line_chart(part.title + ", cancelling terms", part, {"backend"},
                                          "condition number", column, Scale::log));
    }
  }
}

constexpr std::pair<const char*, void (*)(Lab&, Section&)> parts[] = {
    {"The system", system_part},
    {"Vector add", vector_add_part},
    {"Streams", streams_part},
    {"Coalescing", coalescing_part},
    {"Euclidean distance", distance_part},
    {"A stencil and a recurrence", recurrence_part},
    {"Backends and accuracy", backends_part}};

}  // namespace

void write_report(Bench& bench, const ReportOptions& options) {
  std::filesystem::create_directories(options.directory);
  const io::OutputFile must_be_writable(options.directory + "/report.html");
  Lab lab{bench, "cuda", nullptr, options.max_size};
  if constexpr (built_with_cuda) {
    if (bench.gpu(lab.backend) != nullptr) lab.gpu = make_teaching_kernels(bench.stream());
  }

  std::vector<Section> sections;
  for (const auto& part : parts) {
    Section& section = sections.emplace_back(Section{part.first});
    std::string error;
    const double seconds = wall_seconds(
        [&] { error = bench.attempt(section.title, [&] { part.second(lab, section); }); });
    if (!error.empty()) section.gaps.push_back("This part failed: " + error + ".");
    std::printf("%zu. %s: %.1f s\n", sections.size(), section.title.c_str(), seconds);
    for (const std::string& gap : section.gaps) std::printf("   %s\n", gap.c_str());
    std::fflush(stdout);
  }
  write_pages(options.directory, sections, bench.failures());
  std::printf("Wrote %s/report.html, with report.md and CSV files.\n", options.directory.c_str());
}

}  // namespace truevec::perf
