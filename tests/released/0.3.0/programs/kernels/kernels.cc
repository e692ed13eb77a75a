// permute(), of lwstune/ops.h
#include <lwstune/cpu.h>
#include <lwstune/ops.h>

#include "../../../0.2.0/programs/check.h"

using namespace lwstune;

int main() {
  const TensorInfo input{{2, 1, 3}, DataType::kU8};
  TensorInfo output;
  CpuOp op;
  CHECK(op.configure(permute({2, 1, 0}), input, output).ok());
  CHECK(op.config_id() == "permute_u8_2x1x3_o2x1x0");
  CHECK(output.shape == std::vector<int64_t>{3, 1, 2});

  const std::vector<uint8_t> in{1, 2, 3, 4, 5, 6};
  std::vector<uint8_t> out(6);
  CHECK(op.run(in.data(), out.data(), op.window()).ok());
  CHECK(out == std::vector<uint8_t>{1, 4, 2, 5, 3, 6});

  output = {};
  CHECK(op.configure(permute({0, 0, 1}), input, output).code() == StatusCode::kInvalidArgument);
}
