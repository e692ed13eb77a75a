/* Multiplies a matrix and a vector at sizes that are known only at run time.
 *
 *   lwstune tune examples/kernels/matvec.json --db tuning.json
 *   matvec_from_library examples/kernels/matvec.cl 100 333 tuning.json
 *
 * With -DWITH_TUNED_HEADER it needs neither the library nor the database:
 *
 *   lwstune db export tuning.json --format c --out tuned.h
 *   cc -DWITH_TUNED_HEADER -I. examples/matvec_from_c.c -l:libOpenCL.so.1 -o matvec_from_header
 *   matvec_from_header examples/kernels/matvec.cl 100 333
 */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int ok, const char* what) {
  if (ok) return;
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static cl_device_id device;
static cl_context context;
static char source[1 << 16];

/* Each way gives a kernel, and fills in its launch. */
#ifdef WITH_TUNED_HEADER
#include "tuned.h"
static matvec_launch launch;

static cl_kernel get_kernel(const char* database, int m, int n) {
  char name[1024];
  const char* text = source;
  cl_int code = clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
  (void)database;
  check(code == CL_SUCCESS, "clGetDeviceInfo");
  check(matvec_choose(name, m, n, &launch), "finding a launch for this device and these sizes");
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &code);
  check(code == CL_SUCCESS, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, launch.options, NULL, NULL) == CL_SUCCESS,
        "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, launch.stages[0].kernel, &code);
  check(code == CL_SUCCESS, "clCreateKernel");
  return kernel;
}
#else
#include <lwstune/c.h>
static lwstune_kernel_launch launch;

static cl_kernel get_kernel(const char* database, int m, int n) {
  lwstune_db* db = lwstune_open(database);
  check(db != NULL, lwstune_error());
  lwstune_cache* cache = lwstune_open_cache(db, context, device, NULL, 0);
  check(cache != NULL, lwstune_error());
  lwstune_close(db);
  const lwstune_value sizes[] = {{"M", m}, {"N", n}};
  static lwstune_ready ready;
  const lwstune_match match =
      lwstune_get(cache, "matvec", sizes, 2, &(lwstune_source){.text = source}, &ready);
  check(match != LWSTUNE_ERROR, lwstune_error());
  lwstune_close_cache(cache);
  launch = ready.launch;
  return ready.kernels[0];
}
#endif

static cl_mem filled(cl_command_queue queue, size_t count, float value) {
  cl_int code = CL_SUCCESS;
  const size_t bytes = count * sizeof value;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code);
  check(code == CL_SUCCESS, "clCreateBuffer");
  code = clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, bytes, 0, NULL, NULL);
  check(code == CL_SUCCESS, "clEnqueueFillBuffer");
  return buffer;
}

int main(int argc, char** argv) {
  check(argc >= 4, "reading the arguments, which are MATVEC_CL M N [DATABASE]");
  const cl_int m = (cl_int)strtol(argv[2], NULL, 10);
  const cl_int n = (cl_int)strtol(argv[3], NULL, 10);
  cl_platform_id platform = NULL;
  cl_int code = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS, "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS,
        "clGetDeviceIDs");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &code);
  check(code == CL_SUCCESS, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
  check(code == CL_SUCCESS, "clCreateCommandQueue");

  FILE* file = fopen(argv[1], "r");
  check(file != NULL && fread(source, 1, sizeof source - 1, file) > 0 && fclose(file) == 0,
        argv[1]);
  cl_kernel kernel = get_kernel(argv[4], m, n);
  const cl_mem buffers[3] = {filled(queue, (size_t)m * n, 2), filled(queue, n, 3),
                             filled(queue, m, 0)};
  for (cl_uint i = 0; i < 3; ++i)
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]) == CL_SUCCESS, "clSetKernelArg");
  check(clSetKernelArg(kernel, 3, sizeof m, &m) == CL_SUCCESS &&
            clSetKernelArg(kernel, 4, sizeof n, &n) == CL_SUCCESS,
        "clSetKernelArg");
  code = clEnqueueNDRangeKernel(queue, kernel, launch.stages[0].dimensions, NULL,
                                launch.stages[0].global, launch.stages[0].local, 0, NULL, NULL);
  check(code == CL_SUCCESS, "clEnqueueNDRangeKernel");

  float last = 0;
  code = clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, (m - 1) * sizeof last, sizeof last, &last,
                             0, NULL, NULL);
  check(code == CL_SUCCESS, "clEnqueueReadBuffer");
  printf("%s\nthe last y is %.0f\n", launch.options, last);
  return 0;
}
