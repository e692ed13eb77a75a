// Reads the fields of a JSON object that a person wrote. A failure names the field.
#pragma once

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "spec/expression/expression.h"

namespace lwstune::internal::inline spec {

inline void check_fields(const Json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) reject("it must be an object, not {}", object.type_name());
  for (const auto& item : object.items()) {
    if (std::ranges::count(known, item.key()) == 0) {
      reject_field(item.key(), "there is no such field; there are {}", join(known, ", "));
    }
  }
}

// Calls `use` with the field's value, if the field is there.
template <class Use>
void with_field(const Json& object, const char* name, Use use) {
  if (object.contains(name)) in_context(field_step(name), [&] { use(object[name]); });
}

template <class Use>
void with_required_field(const Json& object, const char* name, Use use) {
  if (!object.contains(name)) reject_field(name, "it is missing");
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

inline bool as_flag(const Json& value) {
  if (!value.is_boolean()) reject("it must be true or false");
  return value;
}

// What the word stands for in `choices`, a list of pairs.
template <class Choices>
auto as_choice(const Json& value, const Choices& choices) {
  std::vector<std::string> words;
  for (const auto& [word, meaning] : choices) {
    if (lowercase(as_text(value)) == word) return meaning;
    words.emplace_back(word);
  }
  reject("'{}' is not one of {}", as_text(value), join(words, ", "));
}

inline Expression as_expression(const Json& value, const NameScope& scope,
                                Arithmetic arithmetic = Arithmetic::kInteger) {
  if (value.is_number_float() && value == std::trunc(value.get<double>())) {
    return {fmt::format("{:.0f}", value.get<double>()), scope};
  }
  return {value.is_number() || value.is_boolean() ? compact_json(value) : as_text(value), scope,
          arithmetic};
}

inline std::vector<Expression> as_expressions(const Json& list, const NameScope& scope) {
  std::vector<Expression> parsed;
  for (const Json& value : as_list(list)) parsed.push_back(as_expression(value, scope));
  return parsed;
}

}  // namespace lwstune::internal::inline spec
