// The built-in ops, as descriptions that need no device. opencl.h and cpu.h run them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lwstune/status.h"
#include "lwstune/tensor.h"

namespace lwstune {

// An op with its parameters. Make one with the functions below.
struct Op {
  std::string name{};
  std::map<std::string, std::vector<int64_t>> parameters{};
};

Op flatten();
Op channel_shuffle(int64_t groups);
Op flip_weights();

// Output axis i is input axis order[i], as in numpy.transpose. The input has 1 to 8 axes, and its
// layout does not matter.
Op permute(const std::vector<int64_t>& order);

// The input is the weights, [c * h * w][outputs]; c, h and w describe the tensor that enters the
// layer. The result serves the other layout.
Op convert_fc_weights(int64_t c, int64_t h, int64_t w, Layout trained_in);

// The zero point and the fraction bits come from the input's quantisation.
struct Im2ColOptions {
  std::array<int64_t, 2> kernel{};  // height, width
  std::array<int64_t, 2> stride{1, 1};
  std::array<int64_t, 4> pad{};  // top, bottom, left, right
  std::array<int64_t, 2> dilation{1, 1};
  bool bias = false;
};
Op im2col(const Im2ColOptions& options);

// `output` may be empty. If it is set, its shape, type, layout and quantisation must be right.
Status validate(const Op& op, const TensorInfo& input, const TensorInfo& output = {});

// The case's key in the database, or an empty string where validate() fails.
std::string config_id(const Op& op, const TensorInfo& input, const TensorInfo& output = {});

}  // namespace lwstune
