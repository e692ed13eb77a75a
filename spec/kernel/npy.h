// The header of NumPy's .npy format, versions 1 to 3. The one reader that distributions package,
// xtensor's, needs the element type at compile time and has no float16.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lwstune::internal::inline spec {

struct NpyHeader {
  int64_t bytes = 0;   // the data follows
  std::string type{};  // "f4", however the file spells it; empty for records
  bool is_big_endian = false;
  bool has_objects = false;
  bool is_fortran_order = false;
  std::vector<int64_t> shape{};
  int64_t item_bytes = 0;  // of one element; a record's has its padding
};

// Empty for a file of another kind.
std::optional<NpyHeader> read_npy_header(const std::string& path);

}  // namespace lwstune::internal::inline spec
