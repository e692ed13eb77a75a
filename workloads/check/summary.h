// An output whose layout depends on the launch is compared in a form that does not.
#pragma once

#include "spec/kernel/element_layout.h"

namespace lwstune::internal::inline workloads {

struct Summary {
  std::vector<std::byte> values;
  DataType type = DataType::kU8;
  double size_of_terms = 0;  // of a sum
};

// One element, the total.
Summary sum_of(Bytes terms, DataType type);

// Whole elements move.
void sort_elements(std::vector<std::byte>& contents, const ElementLayout& layout);

}  // namespace lwstune::internal::inline workloads
