#include "formats/t1/field.h"

#include "base/text.h"
#include "formats/t1/python/translate.h"

namespace lwstune::internal::inline formats::t1 {

Field Field::operator[](const std::string& name) const {
  if (*this && !value_->is_object()) refuse("it must be an object, not {}", value_->type_name());
  return Field(member(*value_, name), path_.empty() ? name : path_ + "." + name);
}

std::vector<Field> Field::items() const {
  if (!value_->is_array()) return *this ? std::vector{*this} : std::vector<Field>();
  std::vector<Field> items;
  for (const Json& item : *value_)
    items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
  return items;
}

const Field& Field::required() const {
  if (!*this) refuse("it is missing");
  return *this;
}

std::string Field::text() const {
  if (!required().value_->is_string()) refuse("it must be text, not {}", value_->type_name());
  return std::string(trimmed(value_->get_ref<const std::string&>()));
}

double Field::number() const {
  const python::Value value = evaluated({});
  if (!value.is_number()) refuse("it must be a number");
  return value;
}

std::string Field::one_of(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, lowercase(text()), lowercase);
  if (found == choices.end()) refuse("'{}' is not one of {}", text(), join(choices, ", "));
  return *found;
}

std::string Field::quoted() const {
  constexpr size_t kLongestQuote = 120;
  std::string source = value_->is_string() ? text() : compact_json(*value_);
  if (source.size() > kLongestQuote) source.replace(kLongestQuote, source.size(), "...");
  return fmt::format("field '{}': in \"{}\"", path_, source);
}

python::Node Field::expression() const {
  if (required().value_->is_object()) refuse("it must be a number or an expression, not an object");
  // JSON's numbers and lists are Python's too.
  const std::string source = value_->is_string() ? text() : compact_json(*value_);
  return in_context(quoted(), [&] { return python::parse(source); });
}

python::Value Field::evaluated(const python::Names& names) const {
  return with_expression([&](const python::Node& node) { return python::evaluate(node, names); });
}

std::string Field::as_suite_size(const python::Names& names) const {
  return with_expression(
      [&](const python::Node& node) { return python::translate_size(node, names); });
}

}  // namespace lwstune::internal::inline formats::t1
