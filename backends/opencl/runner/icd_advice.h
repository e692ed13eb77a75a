// The OpenCL loader passes over a driver that it cannot use, and says nothing. This reads the same
// registrations, and loads each driver to learn why.
#pragma once

#include <string>
#include <vector>

#include "backends/opencl/device.h"

namespace lwstune::internal::inline backends {

// A line for each registered driver (ICD) that is at fault, given the devices that were found.
std::vector<std::string> icd_advice(const std::vector<ClDevice>& found);

}  // namespace lwstune::internal::inline backends
