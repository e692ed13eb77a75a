// How the `db` commands word a database's parts.
#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "runtime/database/selector.h"

namespace lwstune::cli {

inline std::string device_line(const DeviceId& device) {
  return fmt::format("{} ({}, {}, driver {}, {} compute units)", device.name, device.backend,
                     device.vendor, device.driver, device.compute_units);
}

inline DeviceId device_of(const internal::Json& record) {
  return internal::device_from(record).value_or(DeviceId{});
}

constexpr const char* kNotWellFormed = "not well-formed, so never used";

inline std::string selector_text(const internal::Json& value) {
  if (!internal::member(value, "removed").is_null()) return "its selector was removed";
  const std::optional<internal::Selector> selector = internal::selector_from(value);
  if (!selector) return std::string("its selector is ") + kNotWellFormed;
  return fmt::format("a selector for {} ({}, checksum {})", to_string(*selector),
                     selector->date.substr(0, 10),
                     internal::text_of(value, "checksum").substr(0, 8));
}

constexpr const char* kImportedHeading =
    "Imported from Arm Compute Library (never used by lookups)";

}  // namespace lwstune::cli
