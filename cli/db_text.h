// How the `db` commands word a database's parts.
#pragma once

#include <fmt/format.h>

#include "runtime/database/entry.h"

namespace lwstune::cli {

inline std::string device_line(const DeviceId& device) {
  return fmt::format("{} ({}, {}, driver {}, {} compute units)", device.name, device.backend,
                     device.vendor, device.driver, device.compute_units);
}

inline DeviceId device_of(const internal::Json& record) {
  return internal::device_from(record).value_or(DeviceId{});
}

constexpr const char* kNotWellFormed = "not well-formed, so never used";
constexpr const char* kImportedHeading =
    "Imported from Arm Compute Library (never used by lookups)";

}  // namespace lwstune::cli
