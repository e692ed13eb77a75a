#include "spec/kernel/parameter.h"

#include <cstring>
#include <set>

#include "spec/kernel/fields.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr size_t kMaxValues = 1000000;

// Drivers do not agree on quotes and backslashes in their options.
void check_macro_text(const std::string& text) {
  const auto is_unsafe = [](char c) { return c < ' ' || c > '~' || std::strchr("\"'\\`#", c); };
  if (std::ranges::any_of(text, is_unsafe))
    reject("'{}' cannot be a macro's value: it may hold only ASCII, and none of \" ' \\ ` #", text);
}

ParamValue number_value(double number) {
  if (number == std::trunc(number) && std::abs(number) <= kLargestWhole)
    return static_cast<int64_t>(number);
  return number;
}

// A number as a kernel has it, such as "0.5f", keeps its spelling.
std::optional<double> fraction_in(const std::string& text) {
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  const bool is_spelled_so = text.find_first_not_of("0123456789.eE+-f") == std::string::npos &&
                             text.find_first_of(".eE") != std::string::npos;
  if (!is_spelled_so || end == text.c_str() || (*end != 0 && std::string_view(end) != "f"))
    return std::nullopt;
  return number;
}

std::optional<double> number_in(const ParamValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return fraction_in(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  return std::get<double>(value);
}

ParamValue value_in_text(const std::string& text, const ParseContext& context) {
  if (text == "true" || text == "false" || fraction_in(text)) return text;
  std::optional<Expression> expression;
  const Status status = to_status([&] { expression.emplace(text, context.scope); });
  if (expression) return number_value(expression->value(context.sizes));
  // "16x" and "1,2,4" are mistakes, and so is "N / M" where only N is a size.
  const std::vector<std::string_view> words = words_in(text);
  if (!text.empty() && (words.empty() || !is_identifier(words[0]) || context.scope.find(words[0])))
    require(status);
  check_macro_text(text);
  return text;
}

struct ValueRange {
  double from = 0;
  double step = 1;
  size_t count = 0;

  bool is_whole() const { return from == std::trunc(from) && step == std::trunc(step); }

  std::vector<int64_t> whole_numbers() const {
    std::vector<int64_t> values;
    for (auto value = static_cast<int64_t>(from); values.size() < count;
         value += static_cast<int64_t>(step))
      values.push_back(value);
    return values;
  }

  // Rounded to 12 digits of the step, so that the third from 0.1 is 0.3, as people would write it.
  Json fractions() const {
    const int decimals = std::max(0, 12 - static_cast<int>(std::log10(std::abs(step))));
    Json values = Json::array();
    for (size_t i = 0; i < count; ++i) {
      const double value = from + static_cast<double>(i) * step;
      values.push_back(parse_number(fmt::format("{:.{}f}", value, decimals)) + 0.0);
    }
    return values;
  }
};

ValueRange parse_value_range(const Json& bounds, const ParseContext& context) {
  if (!bounds.is_array() || bounds.size() < 2 || bounds.size() > 3)
    reject("a range is [from, to] or [from, to, step], and leaves 'to' out");
  const auto at = [&](size_t i) {
    const double value = as_expression(bounds[i], context.scope).value(context.sizes);
    if (std::abs(value) > kLargestWhole) reject("{} passes 2^53", value);
    return value;
  };
  ValueRange range{at(0), bounds.size() == 3 ? at(2) : 1};
  if (range.step == 0) reject("a range's step must not be 0");
  // The end stays out where a sum of steps would round to just below it.
  const long double slack = range.is_whole() ? 0 : 1e-9L;
  const long double count =
      std::ceil((static_cast<long double>(at(1)) - range.from) / range.step - slack);
  if (count < 1) reject("the range is empty; it leaves its end out");
  if (count > kMaxValues) reject("it has more than the limit of {} values", kMaxValues);
  range.count = static_cast<size_t>(count);
  return range;
}

std::vector<ParamValue> listed_values(const Json& list, const ParseContext& context) {
  if (list.empty()) reject("it has no values");
  if (list.size() > kMaxValues) reject("it has more than the limit of {} values", kMaxValues);
  std::vector<ParamValue> values;
  for (const Json& value : list) values.push_back(parse_param_value(value, context));
  // Beside a fraction, 2.0 stays a float for the kernel.
  if (std::ranges::any_of(values, [](auto& one) { return std::holds_alternative<double>(one); })) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (list[i].is_number_float()) values[i] = list[i].get<double>();
    }
  }
  std::set<ParamValue> seen;
  std::erase_if(values, [&](const ParamValue& value) { return !seen.insert(value).second; });
  return values;
}

}  // namespace

ParamValue Parameter::value_at(int64_t index) const {
  const auto found = choices.find(index);
  return found == choices.end() ? index : found->second;
}

std::optional<int64_t> Parameter::index_of(const ParamValue& value) const {
  for (const int64_t index : values) {
    if (value_at(index) == value) return index;
  }
  for (const int64_t index : values) {
    if (number_in(value) && number_in(value_at(index)) == number_in(value)) return index;
  }
  return std::nullopt;
}

bool Parameter::can_be_false() const {
  return std::ranges::any_of(choices, [](auto& one) { return one.second == ParamValue(false); });
}

void Parameter::add_to(NameScope& scope) const {
  if (!holds_indices) return scope.add_variable(name);
  std::vector<double> numbers;
  ValueKind kind = ValueKind::kFraction;
  for (const auto& [index, value] : choices) {
    const std::optional<double> number = number_in(value);
    numbers.push_back(number ? *number : text_code(std::get<std::string>(value)));
    if (!number) kind = ValueKind::kText;
  }
  scope.add_variable(name, std::move(numbers), kind);
}

ParamValue parse_param_value(const Json& value, const ParseContext& context) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_float()) return number_value(value);
  // A parser for each of thousands of values would take a second.
  if (value.is_number_unsigned() && value <= UINT32_MAX) return value.get<int64_t>();
  if (value.is_number()) return as_expression(value, {})({});
  if (!value.is_string())
    reject("a value must be a number, a name, true or false, not {}", value.type_name());
  return value_in_text(as_text(value), context);
}

Parameter parse_parameter(const std::string& name, const Json& values,
                          const ParseContext& context) {
  Parameter parameter{name, {}};
  if (values.is_object()) {
    check_fields(values, {"range"});
    ValueRange range;
    with_required_field(values, "range",
                        [&](const Json& bounds) { range = parse_value_range(bounds, context); });
    if (!range.is_whole()) return parse_parameter(name, range.fractions(), context);
    parameter.values = range.whole_numbers();
    return parameter;
  }
  const std::vector<ParamValue> listed = listed_values(as_list(values), context);
  const auto has = [&](const ParamValue& value) { return std::ranges::count(listed, value) > 0; };
  parameter.holds_indices =
      (has(false) && has(int64_t{0})) || std::ranges::any_of(listed, [](const ParamValue& one) {
        return std::holds_alternative<double>(one) || std::holds_alternative<std::string>(one);
      });
  for (const ParamValue& value : listed) {
    // Both define the macro as 1.
    if (value == ParamValue(true) && has(int64_t{1})) continue;
    const int64_t index = parameter.holds_indices
                              ? std::ssize(parameter.values)
                              : static_cast<int64_t>(number_in(value).value_or(0));
    parameter.values.push_back(index);
    if (parameter.holds_indices || std::holds_alternative<bool>(value))
      parameter.choices.emplace(index, value);
  }
  return parameter;
}

Macro parse_macro(const std::string& name, const Json& value, const ParseContext& context,
                  const std::vector<std::string>& known) {
  if (value.is_number_float()) return {name, {}, value.get<double>()};
  if (!value.is_string()) return {name, {}, parse_param_value(value, context)};
  std::string text = as_text(value);
  const Tree meaning = context.scope.find(text);
  // Another name for a parameter keeps that one's spelling.
  if (meaning && !meaning->choices.empty()) text = "{" + text + "}";
  const bool is_text = text.empty() || text.find('{') != std::string::npos || fraction_in(text) ||
                       std::ranges::all_of(split(text, " "), [&](std::string_view word) {
                         return is_identifier(word) && !context.scope.find(word);
                       });
  if (!is_text) {
    if (const Status status = to_status([&] { Expression(text, context.scope); }); !status.ok())
      reject("{}. If it is code for the kernel, give it as a -D in 'options'", status.message());
    return {name, Expression(text, context.scope)};
  }
  check_macro_text(text);
  for (size_t at = 0; (at = text.find('{', at)) != std::string::npos;) {
    const std::string inner = text.substr(at + 1, text.find('}', at) - at - 1);
    if (is_identifier(inner) && std::ranges::count(known, inner) == 0)
      reject("'{}' uses the unknown name '{}'", text, inner);
    ++at;
  }
  return {name, {}, text};
}

}  // namespace lwstune::internal::inline spec
