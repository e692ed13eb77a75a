// A buffer's contents in a file: raw bytes, or a NumPy array.
#pragma once

#include "lwstune/tensor.h"
#include "spec/kernel/parse_context.h"

namespace lwstune::internal::inline spec {

// What the file must hold.
struct DataShape {
  DataType type = DataType::kU8;
  bool is_normalised = false;      // the kernel sees the integers as fractions
  int64_t elements = 0;            // 0 for any number
  std::vector<int64_t> extents{};  // of an image, the outermost first and the channels last
  int64_t record_bytes = 0;        // where the buffer has fields. Its type is then u8
};

struct DataFile {
  std::string path{};  // empty for none
  int64_t offset = 0;
  int64_t bytes = 0;
  // Of a NumPy array: one record, and the last of several axes. Otherwise 0.
  int64_t record_bytes = 0;
  int64_t row_bytes = 0;

  bool operator==(const DataFile&) const = default;
};

// "{N}" in the name stands for the size N. Fails unless the file has that shape.
DataFile find_data_file(std::string name, const DataShape& shape, const ParseContext& context);
std::vector<std::byte> read_data(const DataFile& file);

}  // namespace lwstune::internal::inline spec
