// What numpy.dtype() makes of the `descr` in a NumPy header.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spec/kernel/python_literal.h"

namespace lwstune::internal::inline spec {

struct NumpyDtype {
  std::string code{};  // "f4"; empty for a record
  int64_t item_bytes = 0;
  bool is_big_endian = false;  // in any field
  bool has_objects = false;
  std::vector<int64_t> shape{};  // where each element is an array of such items
};

NumpyDtype numpy_dtype(const PythonLiteral& descr);
// Of a whole number, or a sequence of them.
std::vector<int64_t> numpy_shape(const PythonLiteral& shape);

}  // namespace lwstune::internal::inline spec
