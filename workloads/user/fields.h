// Reads the fields of a JSON object that a person wrote. A failure names the field.
#pragma once

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "workloads/user/expression.h"

namespace lwstune::internal {

inline void check_fields(const Json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) reject("it must be an object, not {}", object.type_name());
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) == 0) {
      reject("field '{}': there is no such field; there are {}", item.key(), join(known, ", "));
    }
  }
}

// Calls `use` with the field's value, if the field is there.
template <class Use>
void with_field(const Json& object, const char* name, Use use) {
  if (object.contains(name))
    in_context(fmt::format("field '{}'", name), [&] { use(object[name]); });
}

template <class Use>
void with_required_field(const Json& object, const char* name, Use use) {
  if (!object.contains(name)) reject("field '{}': it is missing", name);
  with_field(object, name, use);
}

// One value stands for a list of one.
inline Json as_list(const Json& value) { return value.is_array() ? value : Json::array({value}); }

inline std::string as_text(const Json& value) {
  if (!value.is_string()) reject("it must be text, not {}", value.type_name());
  return std::string(trimmed(value.get_ref<const std::string&>()));
}

inline double as_tolerance(const Json& value) {
  const double share = value.is_number() ? value.get<double>() : parse_number(as_text(value));
  if (!std::isfinite(share) || share < 0) reject("it must not be negative");
  return share;
}

inline Expression as_expression(const Json& value, const std::vector<std::string>& names,
                                Arithmetic arithmetic = Arithmetic::kInteger) {
  if (value.is_number_float() && value == std::trunc(value.get<double>())) {
    return {fmt::format("{:.0f}", value.get<double>()), names};
  }
  return {value.is_number() ? compact_json(value) : as_text(value), names, arithmetic};
}

}  // namespace lwstune::internal
