// An output whose layout depends on the launch is compared in a form that does not.
#pragma once

#include "workloads/user/description/kernel_arg.h"
#include "workloads/user/output/expected_output.h"

namespace lwstune::internal {

struct Summary {
  std::vector<std::byte> values;
  DataType type = DataType::kU8;
  double size_of_terms = 0;  // of a sum
};

// For kSum one element, the total. For kSorted the elements in order, with the poison last.
Summary summarise(std::vector<std::byte> contents, DataType type, Comparison comparison);

}  // namespace lwstune::internal
