#include "spec/kernel/by_value.h"

#include "spec/kernel/elements.h"
#include "spec/kernel/struct_layout.h"

namespace lwstune::internal::inline spec {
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

std::vector<ByValue::Element> parse_values(const Json& item, const Numbers& numbers,
                                           const ParseContext& context) {
  check_fields(item, {"type", "value", "count", "width", "offset", "name"});
  check_size_by_value(numbers.count * numbers.vector_bytes());
  const int64_t total = numbers.count * numbers.width;
  std::vector<ByValue::Element> elements;
  with_required_field(item, "value", [&](const Json& value) {
    const Json list = as_list(value);
    const int64_t given = std::ssize(list);
    if (given != total && given != 1) reject("it has {} values, but the count is {}", given, total);
    for (int64_t i = 0; i < total; ++i)
      elements.emplace_back(parse_element(list[i % given], numbers.type, context)).offset =
          numbers.offset_of(i);
  });
  return elements;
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

ElementLayout ByValue::layout() const {
  ElementLayout layout{.bytes = bytes};
  for (const Element& element : elements) layout.members.push_back({element.type, element.offset});
  return layout;
}

ByValue parse_by_value(const Json& item, const ParseContext& context) {
  const bool is_struct = item.contains("fields");
  if (is_struct) check_fields(item, {"fields", "packed", "bytes", "name"});
  if (!is_struct) check_fields(item, {"type", "value", "name"});
  const StructPlacer<ByValue::Element> placer(
      context, kMostBytesByValue,
      [&](const Json& one, const Numbers& numbers) { return parse_values(one, numbers, context); });
  Placed<ByValue::Element> placed = is_struct ? placer.whole(item) : placer.numbers(item);
  check_size_by_value(placed.bytes);
  return {std::move(placed.parts), placed.bytes};
}

}  // namespace lwstune::internal::inline spec
