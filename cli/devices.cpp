#include "cli/devices.hpp"

#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "io/error.hpp"

namespace truevec::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string compute_capability(const GpuProperties& gpu) {
  return io::concat(gpu.compute_major, '.', gpu.compute_minor);
}

void print_gpu(std::ostream& out, const GpuProperties& gpu) {
  const auto row = [&](const char* label, const auto&... value) {
    out << "  " << std::left << std::setw(26) << label << io::concat(value...) << '\n';
  };
  row("compute capability", compute_capability(gpu));
  row("multiprocessors", gpu.multiprocessors);
  row("global memory", gpu.global_memory, " bytes (", gpu.global_memory >> 20, " MiB)");
  row("constant memory", gpu.constant_memory, " bytes");
  row("shared memory per block", gpu.shared_memory_per_block, " bytes");
  row("warp size", gpu.warp_size);
  row("most threads per block", gpu.max_threads_per_block);
  row("largest block", gpu.max_block[0], " x ", gpu.max_block[1], " x ", gpu.max_block[2]);
  row("largest grid", gpu.max_grid[0], " x ", gpu.max_grid[1], " x ", gpu.max_grid[2]);
  row("peak bandwidth", std::lround(gpu.peak_bandwidth / 1e9), " GB/s");
}

Json as_json(const GpuProperties& gpu) {
  return {{"compute_capability", compute_capability(gpu)},
          {"multiprocessors", gpu.multiprocessors},
          {"global_memory", gpu.global_memory},
          {"constant_memory", gpu.constant_memory},
          {"shared_memory_per_block", gpu.shared_memory_per_block},
          {"warp_size", gpu.warp_size},
          {"max_threads_per_block", gpu.max_threads_per_block},
          {"max_block", gpu.max_block},
          {"max_grid", gpu.max_grid},
          {"peak_bandwidth", gpu.peak_bandwidth}};
}

}  // namespace

void print_devices(std::ostream& out, const std::vector<Device>& devices) {
  for (const Device& device : devices) {
    if (!device.usable) {
      out << device.id << ": cannot run: " << device.reason << '\n';
      continue;
    }
    out << device.id << ": " << device.name << "; usable, with "
        << (device.exact ? "exact" : "inexact") << " reductions\n";
    if (device.gpu) print_gpu(out, *device.gpu);
  }
}

void print_devices_as_json(std::ostream& out, const std::vector<Device>& devices) {
  Json list = Json::array();
  for (const Device& device : devices) {
    list.push_back({{"id", device.id},
                    {"backend", device.backend},
                    {"name", device.name},
                    {"exact", device.exact},
                    {"usable", device.usable},
                    {"reason", device.reason},
                    {"gpu", device.gpu ? as_json(*device.gpu) : Json()}});
  }
  out << list.dump(2) << '\n';
}

}  // namespace truevec::cli
