#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>

#include "perf/tables/tables.hpp"
#include "truevec/version.hpp"

namespace truevec::perf {

Table describe_system(const Bench& bench) {
  Table table{"System", "", {"property", "value"}};
  const auto add = [&](const std::string& property, const Cell& value) {
    table.rows.push_back({property, value});
  };

  char date[32];
  const std::time_t now = std::time(nullptr);
  std::strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", std::gmtime(&now));
  add("date", date);
  add("truevec", version());
  for (const Device& device : bench.devices()) {
    std::string text = device.usable ? device.name : "not usable: " + device.reason;
    if (device.gpu) text += ", peak " + Cell(device.gpu->peak_bandwidth / 1e9).text + " GB/s";
    add(device.id, text);
  }

  add("host memory (GiB)", 0x1p-30 * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));

  utsname system{};
  uname(&system);
  add("system", std::string(system.sysname) + " " + system.release + " " + system.machine);
  add("compiler", TRUEVEC_PERF_COMPILER);
  add("native loop flags", TRUEVEC_PERF_NATIVE_FLAGS);
  if constexpr (built_with_cuda) add("CUDA", describe_cuda());
  return table;
}

}  // namespace truevec::perf
