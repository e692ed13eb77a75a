// Says what an application would be given for each case on standard input.
//
// The arguments are a database, and `cpu` or `opencl`. A case is a line of `op layout dtype n c h
// w` and then the op's own numbers, in the order of its config_id. `permute` has its shape and its
// order.
#include <lwstune/runtime.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <sstream>

using namespace lwstune;

namespace {

// In the order of DataType.
constexpr std::array kTypes{"u8",  "s8",   "qs8",     "qasymm8", "qasymm8_signed", "qsymm8", "u16",
                            "s16", "qs16", "qsymm16", "f16",     "bf16",           "u32",    "s32",
                            "f32", "u64",  "s64",     "f64"};

std::pair<Op, TensorInfo> case_of(const std::string& line) {
  std::istringstream words(line);
  std::string op, order, type;
  words >> op >> order >> type;
  std::vector<int64_t> own(std::istream_iterator<int64_t>(words), {});
  const Layout layout = order == "nhwc" ? Layout::kNhwc : Layout::kNchw;
  const auto dtype = static_cast<DataType>(std::ranges::find(kTypes, type) - kTypes.begin());
  if (op == "permute") {
    const auto middle = own.begin() + std::ssize(own) / 2;
    return {permute({middle, own.end()}), {{own.begin(), middle}, dtype}};
  }
  const int64_t n = own[0], c = own[1], h = own[2], w = own[3];
  own.erase(own.begin(), own.begin() + 4);
  own.resize(13);
  TensorInfo input = TensorInfo::image(n, c, h, w, dtype, layout);
  if (op == "flatten") return {flatten(), input};
  if (op == "flip_weights") return {flip_weights(), input};
  if (op == "channel_shuffle") return {channel_shuffle(own[0]), input};
  if (op == "convert_fc_weights")
    return {convert_fc_weights(c, h, w, layout), {{c * h * w, own[0]}, dtype}};
  input.quantization.zero_point = static_cast<int32_t>(own[11]);
  input.quantization.fraction_bits = static_cast<int32_t>(own[12]);
  return {im2col({.kernel = {own[0], own[1]},
                  .stride = {own[2], own[3]},
                  .pad = {own[4], own[5], own[6], own[7]},
                  .dilation = {own[8], own[9]},
                  .bias = own[10] != 0}),
          input};
}

void require(const Status& status) {
  if (status.ok()) return;
  std::cerr << status.message() << "\n";
  std::exit(1);
}

ClContext first_device() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  ClContext context;
  require(context.open(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr), device));
  return context;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Database database;
  require(database.load(argv[1]));
  const bool cpu = std::string(argv[2]) == "cpu";
  const ClContext context = cpu ? ClContext() : first_device();
  for (std::string line; std::getline(std::cin, line);) {
    const auto [op, input] = case_of(line);
    TensorInfo output;
    Answer answer;
    CpuOp on_cpu;
    ClOp on_opencl;
    require(cpu ? configure_tuned(on_cpu, database, op, input, output, &answer)
                : configure_tuned(on_opencl, database, context, op, input, output, &answer));
    std::cout << config_id(op, input) << "\t" << to_string(answer) << "\t"
              << to_string(cpu ? on_cpu.launch_config() : on_opencl.launch_config()) << "\n";
  }
}
