/* Runs the two stages of kernels/reduction.cl as they were tuned, or at sizes of its own on a miss.
 *
 *   lwstune tune examples/kernels/reduction.json --db tuning.json --filter =1048576
 *   sum_from_c tuning.json examples/kernels/reduction.cl
 */

#include <lwstune/c.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1 << 20, kUntunedGroups = 32, kUntunedGroupSize = 64 };

static void check(int ok, const char* what) {
  if (ok) return;
  fprintf(stderr, "%s failed. %s\n", what, lwstune_error());
  exit(1);
}

static cl_program build(cl_context context, const char* path, const char* options) {
  static char source[1 << 16];
  FILE* file = fopen(path, "r");
  check(file != NULL && fread(source, 1, sizeof source - 1, file) > 0 && fclose(file) == 0, path);
  const char* text = source;
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &code);
  check(code == CL_SUCCESS, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS, "clBuildProgram");
  return program;
}

static cl_mem floats(cl_context context, size_t count, float* values) {
  cl_int code = CL_SUCCESS;
  const cl_mem_flags flags = values != NULL ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
  cl_mem buffer = clCreateBuffer(context, flags, count * sizeof(float), values, &code);
  check(code == CL_SUCCESS, "clCreateBuffer");
  return buffer;
}

/* Both stages take an input, an output, local memory and the input's count. */
static cl_kernel stage_kernel(cl_program program, const char* name, const cl_mem buffers[2],
                              size_t shared, cl_uint count) {
  cl_int code = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(program, name, &code);
  check(code == CL_SUCCESS, "clCreateKernel");
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]) == CL_SUCCESS &&
            clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1]) == CL_SUCCESS &&
            clSetKernelArg(kernel, 2, shared * sizeof(float), NULL) == CL_SUCCESS &&
            clSetKernelArg(kernel, 3, sizeof count, &count) == CL_SUCCESS,
        "clSetKernelArg");
  return kernel;
}

static void launch_untuned(cl_command_queue queue, cl_kernel kernel, size_t groups) {
  const size_t local = kUntunedGroupSize;
  const size_t global = groups * local;
  check(
      clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL) == CL_SUCCESS,
      "clEnqueueNDRangeKernel");
}

int main(int argc, char** argv) {
  check(argc == 3, "usage: sum_from_c DATABASE REDUCTION_CL; reading the arguments");
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_int code = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS,
        "clGetDeviceIDs");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check(code == CL_SUCCESS, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
  check(code == CL_SUCCESS, "clCreateCommandQueue");

  /* With the hash, a winner for an earlier version of the source is a miss. */
  const char* const sources[] = {argv[2], NULL};
  char hash[64];
  check(lwstune_source_hash(sources, NULL, NULL, hash, sizeof hash) == 0, "lwstune_source_hash");
  lwstune_db* db = lwstune_open(argv[1]);
  check(db != NULL, "lwstune_open");
  const lwstune_kernel* tuned = NULL;
  check(lwstune_find_kernel(db, device, "sum_N=1048576", hash, &tuned) != LWSTUNE_ERROR,
        "lwstune_find_kernel");
  const char* options = tuned != NULL ? lwstune_kernel_options(tuned) : "-DT=float";
  const size_t groups = lwstune_kernel_count(tuned, "partial", kUntunedGroups);
  const size_t shared = lwstune_kernel_count(tuned, "shared", kUntunedGroupSize);
  cl_program program = build(context, argv[2], options);

  static float values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = (float)(i % 4);
  const cl_mem buffers[3] = {floats(context, kCount, values), floats(context, groups, NULL),
                             floats(context, 1, NULL)};
  const cl_kernel kernels[2] = {stage_kernel(program, "partial_sums", buffers, shared, kCount),
                                stage_kernel(program, "total", buffers + 1, shared, groups)};
  for (size_t stage = 0; stage < 2; ++stage) {
    if (tuned != NULL) {
      check(lwstune_launch_stage(tuned, stage, queue, kernels[stage], NULL) == 0,
            "lwstune_launch_stage");
    } else {
      launch_untuned(queue, kernels[stage], stage == 0 ? groups : 1);
    }
  }
  float sum = 0;
  check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL) ==
            CL_SUCCESS,
        "clEnqueueReadBuffer");

  printf("%s %s\nthe sum is %.0f\n", tuned != NULL ? "tuned" : "untuned", options, sum);
  lwstune_close(db);
  return 0;
}
