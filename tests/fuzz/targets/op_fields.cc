#include "base/text.h"
#include "kernels/problem.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_op_fields(std::string_view input) {
  CaseFields fields;
  for (std::string_view field : split(input, ";")) {
    const std::string name(take_until(field, ':'));
    fields[name] = field;
  }
  parse_problem(fields);
}

Seeds op_fields_seeds() {
  return {"op:flatten;shape:1x2x3x4;dtype:u8;layout:nhwc;in_start:2;out_start:1",
          "op:permute;shape:2x3x4;order:2,0,1;in_strides:24,8,1;out_strides:12,4,1",
          "op:im2col;shape:1x4x9x9;kernel:3x3;stride:2x1;pad:1,1,0,0;dilation:1x2",
          "op:im2col;shape:1x8x6x6;kernel:3x3;layout:nhwc;dtype:qs16;bias:true;fraction_bits:5",
          "op:im2col;shape:1x4x9x10;kernel:3x2;dtype:qasymm8;zero_point:7",
          "op:channel_shuffle;shape:2x24x6x6;groups:4",
          "op:convert_fc_weights;shape:1x8x3x3;outputs:20",
          "op:flip_weights;shape:4x2x3x3"};
}

const bool kHasOpFields = add_target(__FILE__, {fuzz_op_fields, op_fields_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
