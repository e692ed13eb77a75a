// lwstune/ops.h, tensor.h, cpu.h, opencl.h and weights.h
#include <lwstune/cpu.h>
#include <lwstune/opencl.h>
#include <lwstune/ops.h>
#include <lwstune/weights.h>
#include <sched.h>

#include <numeric>

#include "../device.h"
#include "../files.h"

using namespace lwstune;
using enum DataType;

namespace {

using Bytes = std::vector<uint8_t>;
using Shape = std::vector<int64_t>;

// The input's bytes count from 1.
struct Example {
  Op op;
  TensorInfo input;
  std::string id;
  Bytes output;
};

Bytes counting(const TensorInfo& info) {
  Bytes bytes(info.buffer_bytes());
  std::iota(bytes.begin(), bytes.end(), 1);
  return bytes;
}

Example flipping() {
  return {flip_weights(),
          TensorInfo::image(1, 2, 2, 2, kU8),
          "flip_weights_nchw_u8_1x2x2x2",
          {4, 3, 2, 1, 8, 7, 6, 5}};
}

std::vector<Example> examples() {
  const TensorInfo view{{1, 1, 2, 2}, kU8, Layout::kNchw, {8, 8, 4, 1}, 1};
  const TensorInfo asymmetric{{1, 1, 2, 3}, kQasymm8, Layout::kNchw, {}, 0, {0.5F, 9, 0}};
  const TensorInfo fixed{{1, 1, 1, 3}, kQs8, Layout::kNchw, {}, 0, {1, 0, 4}};
  return {
      flipping(),
      {flatten(), view, "flatten_u8_2_2_1_4_1_in4x4x4x1a1", {2, 3, 6, 7}},
      {channel_shuffle(2),
       TensorInfo::image(1, 6, 1, 1, kU8, Layout::kNhwc),
       "channel_shuffle_nhwc_u8_1x6x1x1_g2",
       {1, 4, 2, 5, 3, 6}},
      {convert_fc_weights(2, 1, 3, Layout::kNchw),
       {{6, 1}, kU8},
       "convert_fc_weights_nchw_u8_1x2x1x3_m1",
       {1, 4, 2, 5, 3, 6}},
      {im2col({{1, 2}, {2, 1}, {0, 0, 1, 0}, {1, 2}, false}),
       asymmetric,
       "im2col_nchw_qasymm8_1x1x2x3_k1x2_s2x1_p0x0x1x0_d1x2_b0_z9",
       {9, 2, 1, 3}},
      {im2col({.kernel = {1, 2}, .bias = true}),
       fixed,
       "im2col_nchw_qs8_1x1x1x3_k1x2_s1x1_p0x0x0x0_d1x1_b1_z0_f4",
       {1, 2, 16, 2, 3, 16}},
  };
}

void tensors() {
  const std::vector<std::tuple<DataType, std::string, int>> types{
      {kU8, "u8", 1},
      {kS8, "s8", 1},
      {kQs8, "qs8", 1},
      {kQasymm8, "qasymm8", 1},
      {kQasymm8Signed, "qasymm8_signed", 1},
      {kQsymm8, "qsymm8", 1},
      {kU16, "u16", 2},
      {kS16, "s16", 2},
      {kQs16, "qs16", 2},
      {kQsymm16, "qsymm16", 2},
      {kF16, "f16", 2},
      {kBf16, "bf16", 2},
      {kU32, "u32", 4},
      {kS32, "s32", 4},
      {kF32, "f32", 4},
      {kU64, "u64", 8},
      {kS64, "s64", 8},
      {kF64, "f64", 8}};
  int next = 0;
  for (const auto& [type, name, size] : types) {
    CHECK(static_cast<int>(type) == next++ && element_size(type) == size);
    CHECK(config_id(flatten(), TensorInfo::image(2, 17, 3, 11, type)) ==
          "flatten_" + name + "_11_3_17_561_2");
  }
  CHECK(static_cast<int>(Layout::kNchw) == 0 && static_cast<int>(Layout::kNhwc) == 1);

  const TensorInfo view{{2, 3}, kF16, Layout::kNhwc, {8, 1}, 5, Quantization{0.5F, 7, 3}};
  CHECK(view.shape == Shape{2, 3} && view.dtype == kF16 && view.layout == Layout::kNhwc);
  CHECK(view.strides == Shape{8, 1} && view.start == 5 && view.buffer_bytes() == 32);
  CHECK(view.quantization == Quantization{.scale = 0.5F, .zero_point = 7, .fraction_bits = 3});

  const TensorInfo unset;
  CHECK(unset.dtype == kF32 && unset.layout == Layout::kNchw && unset.start == 0);
  CHECK(unset.quantization == Quantization{1, 0, 0} && unset.buffer_bytes() == 0);
  CHECK(TensorInfo::image(1, 2, 3, 4, kU8).shape == Shape{1, 2, 3, 4});
  CHECK(TensorInfo::image(1, 2, 3, 4, kU8, Layout::kNhwc).shape == Shape{1, 3, 4, 2});
}

void descriptions() {
  const Im2ColOptions usual;
  using Pair = std::array<int64_t, 2>;
  CHECK(usual.kernel == Pair{} && usual.stride == Pair{1, 1} && usual.dilation == Pair{1, 1});
  CHECK(usual.pad == std::array<int64_t, 4>{} && !usual.bias);

  const Op shuffle{"channel_shuffle", {{"groups", {2}}}};
  CHECK(channel_shuffle(2).name == shuffle.name);
  CHECK(channel_shuffle(2).parameters == shuffle.parameters);
  const TensorInfo image = TensorInfo::image(1, 4, 2, 2, kU8);
  CHECK(validate(shuffle, image).ok() && validate(shuffle, image, image).ok());
  CHECK(config_id(shuffle, image, image) == "channel_shuffle_nchw_u8_1x4x2x2_g2");
  CHECK(validate(channel_shuffle(3), image).code() == StatusCode::kInvalidArgument);
  CHECK(!validate(shuffle, image, TensorInfo::image(1, 4, 2, 2, kF32)).ok());
  CHECK(config_id(channel_shuffle(3), image).empty());
}

// Stored records are found by these values.
void cpu_identity() {
  const DeviceId id = cpu_device_id();
  cpu_set_t cores;
  CHECK(sched_getaffinity(0, sizeof cores, &cores) == 0);
  CHECK(id.backend == "cpu" && id.compute_units == CPU_COUNT(&cores) && !id.driver.empty());
#ifdef __x86_64__
  const std::string info = contents("/proc/cpuinfo");
  CHECK(!id.name.empty() && info.find("model name\t: " + id.name) != std::string::npos);
  CHECK(info.find("vendor_id\t: " + id.vendor + "\n") != std::string::npos);
  CHECK(id.driver.starts_with("AVX-512") || id.driver == "AVX2" || id.driver == "SSSE3");
#endif
}

void on_the_cpu() {
  CHECK(Window{}.begin == 0 && Window{}.end == 0 && Window{1, 2}.end == 2);
  const ThreadPool every_core;
  const ThreadPool two(2);
  for (const Example& example : examples()) {
    CpuOp op;
    CHECK(op.config_id().empty() && op.launch_config() == LaunchConfig{});
    TensorInfo output;
    CHECK(op.configure(example.op, example.input, output).ok());
    CHECK(op.config_id() == example.id && output.quantization == example.input.quantization);
    const Bytes in = counting(example.input);
    for (const ThreadPool& pool : {every_core, two}) {
      Bytes out(output.buffer_bytes());
      CHECK(op.run(in.data(), out.data(), pool).ok() && out == example.output);
    }
    Bytes out(output.buffer_bytes());
    const Window all = op.window();
    const int64_t middle = (all.begin + all.end) / 2;
    CHECK(op.run(in.data(), out.data(), Window{all.begin, middle}).ok());
    CHECK(op.run(in.data(), out.data(), Window{middle, all.end}).ok() && out == example.output);
  }

  const Example flip = flipping();
  const LaunchConfig runs{"runs", {{"threads", 1}, {"tile_kib", 64}}};
  const LaunchConfig unknown{"unknown"};
  CpuOp op;
  TensorInfo output;
  CHECK(op.configure(flip.op, flip.input, output, &runs).ok());
  CHECK(op.configure(flip.op, flip.input, output, &unknown).code() == StatusCode::kIllegalLaunch);
  CHECK(op.launch_config() == runs);
  Bytes both = counting(flip.input);
  CHECK(op.run(both.data(), both.data(), two).code() == StatusCode::kInvalidArgument);
}

void on_opencl(const Device& device, const ClContext& context) {
  const Example flip = flipping();
  ClOp op;
  CHECK(op.config_id().empty() && op.launch_config() == LaunchConfig{});
  TensorInfo output;
  CHECK(context.cached_programs() == 0 && op.configure(context, flip.op, flip.input, output).ok());
  CHECK(op.config_id() == flip.id && output.shape == flip.input.shape);
  const size_t programs = ClContext(context).cached_programs();
  CHECK(programs > 0 && op.configure(context, flip.op, flip.input, output).ok());
  CHECK(context.cached_programs() == programs);

  Bytes bytes = counting(flip.input);
  cl_mem in = buffer_of(device, bytes.data(), bytes.size());
  cl_mem out = buffer_of(device, bytes.data(), bytes.size());
  cl_event event = nullptr;
  CHECK(op.run(device.queue, in, out, &event).ok());
  CHECK(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
  read_back(device, out, bytes.data(), bytes.size());
  CHECK(bytes == flip.output);
  CHECK(op.run(device.queue, in, in).code() == StatusCode::kInvalidArgument);
  CHECK(!op.run(device.queue, in, buffer_of(device, bytes.data(), 4)).ok());

  const LaunchConfig direct{"direct", {{"items", 2}, {"vec", 1}}, LocalSize{4, 1, 1}};
  const LaunchConfig unknown{"unknown"};
  CHECK(op.configure(context, flip.op, flip.input, output, &direct).ok());
  CHECK(op.configure(context, flip.op, flip.input, output, &unknown).code() ==
        StatusCode::kIllegalLaunch);
  CHECK(op.launch_config() == direct);
}

void shared_weights(const Device& device, const ClContext& context) {
  const Example flip = flipping();
  const LaunchConfig unknown{"unknown"};
  Bytes bytes = counting(flip.input);
  WeightsManager manager;
  ManagedWeights first;
  ManagedWeights second;
  CHECK(manager.acquire(flip.op, bytes.data(), flip.input, 1, first).ok());
  CHECK(manager.acquire(flip.op, bytes.data(), flip.input, 1, second).ok());
  CHECK(manager.allocated_bytes() == 0 && first.output_info().shape == flip.input.shape);
  const void* one = nullptr;
  const void* other = nullptr;
  CHECK(first.run(one).ok() && second.run(other).ok() && one == other);
  CHECK(memcmp(one, flip.output.data(), 8) == 0);
  first.release();
  CHECK(manager.allocated_bytes() == 8);
  second.release();
  CHECK(manager.allocated_bytes() == 0 && !second.run(other).ok());
  CHECK(!manager.acquire(flip.op, bytes.data(), flip.input, 2, first, &unknown).ok());
  CHECK(!manager.acquire(flatten(), bytes.data(), flip.input, 2, first).ok());

  cl_mem weights = buffer_of(device, bytes.data(), bytes.size());
  cl_mem flipped = nullptr;
  CHECK(manager.acquire(context, flip.op, weights, flip.input, 1, first).ok());
  CHECK(first.run(device.queue, flipped).ok() && manager.allocated_bytes() == 8);
  read_back(device, flipped, bytes.data(), bytes.size());
  CHECK(bytes == flip.output);
  CHECK(!manager.acquire(context, flip.op, weights, flip.input, 2, second, &unknown).ok());
}

}  // namespace

int main() {
  tensors();
  descriptions();
  cpu_identity();
  on_the_cpu();

  const Device device = first_device();
  ClContext context;
  CHECK(context.open(device.context, device.id).ok());
  char room[256];
  CHECK(context.device_id().name == device_text(device, CL_DEVICE_NAME, room));
  on_opencl(device, context);
  shared_weights(device, context);
}
