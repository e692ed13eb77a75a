// Multiplies a matrix and a vector at sizes that are known only at run time.
//
//   lwstune tune examples/kernels/matvec.json --db tuning.json
//   matvec examples/kernels/matvec.cl 100 333 tuning.json

#include <lwstune/kernel_cache.h>

#include <cstdio>
#include <cstdlib>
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

cl_mem filled(cl_context context, size_t count, float value) {
  std::vector<float> values(count, value);
  cl_int code = CL_SUCCESS;
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, count * sizeof value, values.data(), &code);
  check(code);
  return buffer;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5)
    check({lwstune::StatusCode::kInvalidArgument, "usage: matvec MATVEC_CL M N DATABASE"});
  const auto m = static_cast<cl_int>(std::strtol(argv[2], nullptr, 10));
  const auto n = static_cast<cl_int>(std::strtol(argv[3], nullptr, 10));
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_int code = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context handle = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
  check(code);
  cl_command_queue queue = clCreateCommandQueue(handle, device, 0, &code);
  check(code);

  lwstune::Database database;
  lwstune::ClContext context;
  check(database.load(argv[4]));
  check(context.open(handle, device));
  const lwstune::KernelCache kernels(database, context);

  lwstune::ReadyKernel matvec;
  check(
      kernels.get("matvec", {{"M", m}, {"N", n}}, lwstune::Source::from_files({argv[1]}), matvec));
  cl_mem y = filled(handle, m, 0);
  check(matvec.set_arguments(filled(handle, static_cast<size_t>(m) * n, 2), filled(handle, n, 3), y,
                             m, n));
  check(matvec.enqueue(queue));

  float last = 0;
  check(clEnqueueReadBuffer(queue, y, CL_TRUE, (m - 1) * sizeof last, sizeof last, &last, 0,
                            nullptr, nullptr));
  std::printf("%s\nthe last y is %.0f\n", matvec.launch().options, last);
  return 0;
}
