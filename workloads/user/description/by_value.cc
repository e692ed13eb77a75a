#include "workloads/user/description/by_value.h"

#include "base/numbers.h"
#include "workloads/user/description/elements.h"
#include "workloads/user/description/fields.h"

namespace lwstune::internal {
namespace {

// Devices allow 1 to 4 KiB for all of a kernel's arguments.
constexpr int64_t kMostBytesByValue = 64 * kKiB;

void check_size_by_value(int64_t bytes) {
  if (bytes > kMostBytesByValue)
    reject("it passes the limit of {} bytes for an argument by value", kMostBytesByValue);
}

long double exact_number(const Json& value) {
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  return value.is_number_integer() ? static_cast<long double>(value.get<int64_t>())
                                   : value.get<double>();
}

ByValue::Element parse_element(const Json& value, DataType type, const ParseContext& context) {
  ByValue::Element element{.type = type};
  if (value.is_number()) {
    element.number = exact_number(value);
    check_fits(element.number, type);
  } else {
    element.expression = as_expression(
        value, context.scope, is_floating(type) ? Arithmetic::kFloating : Arithmetic::kInteger);
  }
  return element;
}

// With a `count`, an array. Without, a list is a vector.
ByValue parse_numbers(const Json& item, const ParseContext& context) {
  DataType type = DataType::kF32;
  with_required_field(item, "type", [&](const Json& value) { type = parse_dtype(as_text(value)); });
  const int64_t size = element_size(type);
  int64_t count = 0;
  with_field(item, "count", [&](const Json& value) {
    const Expression expression = as_expression(value, context.scope);
    if (!context.is_fixed(expression)) reject("'{}' may use only the sizes", expression.text());
    count = expression(context.sizes);
    if (count < 1) reject("it must be positive");
    check_size_by_value(count * size);
  });
  ByValue numbers;
  with_required_field(item, "value", [&](const Json& value) {
    const Json list = as_list(value);
    const int64_t given = std::ssize(list);
    if (count == 0 && std::ranges::count(std::array{1, 2, 3, 4, 8, 16}, given) == 0)
      reject("a vector has 2, 3, 4, 8 or 16 values");
    if (count > 0 && given != count && given != 1)
      reject("it has {} values, but the count is {}", given, count);
    for (int64_t i = 0; i < std::max(count, given); ++i)
      numbers.elements.emplace_back(parse_element(list[i % given], type, context)).offset =
          i * size;
    // A vector of 3 takes the room of 4.
    numbers.bytes = size * (count > 0 ? count : given == 3 ? 4 : given);
    numbers.alignment = count > 0 ? size : numbers.bytes;
  });
  return numbers;
}

ByValue parse_struct(const Json& item, const ParseContext& context) {
  ByValue whole;
  bool is_packed = false;
  with_field(item, "packed", [&](const Json& value) { is_packed = as_flag(value); });
  with_field(item, "fields", [&](const Json& fields) {
    if (!fields.is_array() || fields.empty()) reject("it must be a list of the struct's members");
    for (size_t i = 0; i < fields.size(); ++i) {
      const ByValue part = in_context(fmt::format("member {}", i), [&] {
        if (fields[i].contains("fields")) return parse_by_value(fields[i], context);
        check_fields(fields[i], {"type", "value", "count", "name"});
        return parse_numbers(fields[i], context);
      });
      const int64_t alignment = is_packed ? 1 : part.alignment;
      const int64_t start = round_up(whole.bytes, alignment);
      for (const ByValue::Element& element : part.elements)
        whole.elements.emplace_back(element).offset += start;
      whole.bytes = start + part.bytes;
      whole.alignment = std::max(whole.alignment, alignment);
      check_size_by_value(whole.bytes);
    }
  });
  whole.bytes = round_up(whole.bytes, whole.alignment);
  return whole;
}

}  // namespace

std::vector<std::byte> ByValue::bytes_for(const Params& values) const {
  std::vector<std::byte> stored(bytes);
  for (const auto& [offset, type, number, expression] : elements) {
    const long double value = expression ? expression->value(values) : number;
    check_fits(value, type);
    store_element(value, type, &stored[offset]);
  }
  return stored;
}

ByValue parse_by_value(const Json& item, const ParseContext& context) {
  if (item.contains("fields")) {
    check_fields(item, {"fields", "packed", "name"});
    return parse_struct(item, context);
  }
  check_fields(item, {"type", "value", "name"});
  return parse_numbers(item, context);
}

}  // namespace lwstune::internal
