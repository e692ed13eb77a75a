// Runs channel_shuffle on the application's own OpenCL objects, with the launch from a database.
//
//   lwstune tune quick --db tuning.json
//   tuned_op tuning.json

#include <lwstune/runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

void check(const lwstune::Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.message().c_str());
  std::exit(1);
}

void check(cl_int code) {
  if (code != CL_SUCCESS)
    check({lwstune::StatusCode::kDeviceError, "OpenCL error " + std::to_string(code)});
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) check({lwstune::StatusCode::kInvalidArgument, "usage: tuned_op DATABASE"});
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_int code = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context cl = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  check(code);
  cl_command_queue queue = clCreateCommandQueue(cl, device, 0, &code);
  check(code);

  lwstune::Database database;
  lwstune::ClContext context;
  check(database.load(argv[1]));
  check(context.open(cl, device));

  const auto input =
      lwstune::TensorInfo::image(16, 136, 28, 28, lwstune::DataType::kF16, lwstune::Layout::kNhwc);
  lwstune::TensorInfo output;
  lwstune::ClOp shuffle;
  lwstune::Answer answer;
  check(lwstune::configure_tuned(shuffle, database, context, lwstune::channel_shuffle(4), input,
                                 output, &answer));

  std::vector<uint16_t> values(input.buffer_bytes() / sizeof(uint16_t));
  std::iota(values.begin(), values.end(), 0);
  cl_mem in = clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, input.buffer_bytes(), values.data(), &code);
  check(code);
  cl_mem out = clCreateBuffer(cl, CL_MEM_READ_WRITE, output.buffer_bytes(), nullptr, &code);
  check(code);
  check(shuffle.run(queue, in, out));
  check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, output.buffer_bytes(), values.data(), 0,
                            nullptr, nullptr));

  std::printf("%s: %s, %s\n", shuffle.config_id().c_str(), to_string(answer).c_str(),
              to_string(shuffle.launch_config()).c_str());
  std::printf("first channels: %d %d %d %d %d\n", values[0], values[1], values[2], values[3],
              values[4]);
  check(clReleaseMemObject(in));
  check(clReleaseMemObject(out));
  check(clReleaseCommandQueue(queue));
  check(clReleaseContext(cl));
}
