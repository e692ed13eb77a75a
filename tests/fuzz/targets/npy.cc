#include "spec/kernel/npy.h"

#include "base/error.h"
#include "spec/kernel/data_file.h"
#include "spec/kernel/parse_context.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_npy(std::string_view input) {
  const std::string path = written("a.npy", input);
  for (const DataShape& shape : {DataShape{.record_bytes = 8},
                                 {.type = DataType::kF32, .elements = 4, .extents = {2, 2, 1}}})
    attempt([&] { find_data_file(path, shape, {}); });
  read_data(find_data_file(path, {.type = DataType::kF32}, {}));
}

Seeds npy_seeds() {
  const std::string header =
      "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2), }           \n";
  const std::string length{static_cast<char>(header.size()), 0};
  const std::string zero(1, 0);
  const std::string rest = header + std::string(16, 'x');
  return {"\x93NUMPY\1" + zero + length + rest, "\x93NUMPY\3" + zero + length + zero + zero + rest};
}

const bool kHasNpy = add_target(__FILE__, {fuzz_npy, npy_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
