// Files are edited by hand, so each of these gives a default for a value of the wrong kind.
#pragma once

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/json.h"
#include "spec/values/param_values.h"

namespace lwstune::internal::inline runtime {

inline bool is_int64(const Json& value) {
  return value.is_number_integer() &&
         (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX);
}

inline bool is_c_string(const Json& value) {
  return value.is_string() && value.get_ref<const std::string&>().find('\0') == std::string::npos;
}

// These two are never negative.
inline double amount_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_number() ? std::max(0.0, value.get<double>()) : 0;
}

inline int64_t count_of(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return is_int64(value) ? std::max<int64_t>(0, value) : 0;
}

inline Params integers_of(const Json& object, std::string_view key) {
  Params integers;
  for (const auto& [name, value] : member(object, key).items()) {
    if (is_int64(value)) integers.emplace(name, value);
  }
  return integers;
}

inline std::map<std::string, std::string> texts_of(const Json& object, std::string_view key) {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : member(object, key).items()) {
    if (value.is_string()) texts[name] = value;
  }
  return texts;
}

inline std::optional<ParamValue> param_value_from(const Json& value) {
  if (is_int64(value)) return value.get<int64_t>();
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_float()) return value.get<double>();
  if (is_c_string(value)) return value.get<std::string>();
  return std::nullopt;
}

inline Json to_json(const ParamValue& value) {
  return std::visit([](const auto& one) { return Json(one); }, value);
}

inline double rounded(double value, double scale) { return std::round(value * scale) / scale; }

}  // namespace lwstune::internal::inline runtime
