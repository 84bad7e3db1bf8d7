#pragma once

#include <ostream>
#include <vector>

#include "truevec/devices.hpp"

namespace truevec::cli {

void print_devices(std::ostream& out, const std::vector<Device>& devices);
void print_devices_as_json(std::ostream& out, const std::vector<Device>& devices);

}  // namespace truevec::cli
