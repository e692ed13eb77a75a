#include "spec/kernel/struct_layout.h"

#include "spec/values/data_type.h"

namespace lwstune::internal::inline spec {

int64_t fixed_field(const Json& item, const char* name, const ParseContext& context, int64_t least,
                    int64_t otherwise) {
  constexpr int64_t kMost = int64_t{1} << 31;
  int64_t number = otherwise;
  with_field(item, name, [&](const Json& value) {
    const Expression expression = as_expression(value, context.scope);
    if (!context.is_fixed(expression)) reject("'{}' may use only the sizes", expression.text());
    number = expression(context.sizes);
    if (number < least || number > kMost) reject("it must be from {} to {}", least, kMost);
  });
  return number;
}

Numbers parse_numbers(const Json& item, const ParseContext& context) {
  Numbers numbers;
  with_required_field(item, "type",
                      [&](const Json& value) { numbers.type = parse_dtype(as_text(value)); });
  numbers.count = fixed_field(item, "count", context, 1, 1);
  const bool is_listed = !item.contains("count") && member(item, "value").is_array();
  numbers.width = fixed_field(item, "width", context, 1, is_listed ? std::ssize(item["value"]) : 1);
  if (std::ranges::count(std::array{1, 2, 3, 4, 8, 16}, numbers.width) == 0) {
    reject_field(item.contains("width") ? "width" : "value",
                 "a vector has 2, 3, 4, 8 or 16 values");
  }
  return numbers;
}

}  // namespace lwstune::internal::inline spec
