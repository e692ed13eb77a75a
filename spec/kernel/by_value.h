// An argument that is passed by value: a scalar, a vector or a struct, laid out as in OpenCL C.
#pragma once

#include "base/json.h"
#include "lwstune/tensor.h"
#include "spec/kernel/element_layout.h"
#include "spec/kernel/parse_context.h"

namespace lwstune::internal::inline spec {

struct ByValue {
  // A number, or an expression.
  struct Element {
    int64_t offset = 0;
    DataType type = DataType::kF32;
    long double number = 0;
    std::optional<Expression> expression{};
  };
  std::vector<Element> elements{};
  int64_t bytes = 0;

  // Fails for a value that does not fit its type.
  std::vector<std::byte> bytes_for(const Params& values) const;
  ElementLayout layout() const;
};

// From `type` and `value`, or from `fields`.
ByValue parse_by_value(const Json& item, const ParseContext& context);

}  // namespace lwstune::internal::inline spec
