// What this build has: its version, devices, element types and operations.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <vector>

#include "python/src/interpreter.hpp"
#include "python/src/module.hpp"
#include "truevec/detail/operations.hpp"
#include "truevec/devices.hpp"
#include "truevec/version.hpp"

namespace truevec::python {
namespace {

nb::list list_devices() {
  std::vector<Device> found;
  {
    const WithoutGil released;
    found = devices();
  }
  nb::list rows;
  for (const Device& device : found) {
    rows.append(nb::make_tuple(device.id, device.backend, device.name, device.exact, device.usable,
                               device.reason));
  }
  return rows;
}

nb::dict list_dtypes() {
  nb::dict real;
  for (const detail::ElementFacts& row : detail::element_types) {
    real[nb::cast(row.numpy_name)] = row.real;
  }
  return real;
}

nb::dict list_operations(bool (*wanted)(const detail::Operation&)) {
  nb::dict inputs;
  for (const detail::Operation& row : detail::operations) {
    if (wanted(row)) inputs[nb::cast(row.name)] = row.inputs;
  }
  return inputs;
}

}  // namespace

void define_catalogue(nb::module_& module) {
  module.attr("version") = version();
  module.def("devices", list_devices);
  module.attr("dtypes") = list_dtypes();
  module.attr("maps") =
      list_operations([](const auto& row) { return !row.is_reduction() && !row.is_random(); });
  module.attr("sums") = list_operations([](const auto& row) { return row.is_sum(); });
  module.attr("extremes") = list_operations([](const auto& row) { return row.is_extreme(); });
  module.attr("statistics") =
      list_operations([](const auto& row) { return row.is_statistic() && row.inputs == 1; });
  module.attr("pair_statistics") =
      list_operations([](const auto& row) { return row.is_statistic() && row.inputs == 2; });
}

}  // namespace truevec::python
