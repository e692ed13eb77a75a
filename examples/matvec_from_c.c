/* Multiplies a matrix and a vector at sizes that are known only at run time.
 *
 *   lwstune tune examples/kernels/matvec.json --db tuning.json
 *   matvec_from_library examples/kernels/matvec.cl 100 333 tuning.json
 *
 * With -DWITH_TUNED_HEADER it needs neither the library nor the database:
 *
 *   lwstune db export tuning.json --format c --out tuned.h
 *   cc -DWITH_TUNED_HEADER -I. examples/matvec_from_c.c -lOpenCL -o matvec_from_header
 *   matvec_from_header examples/kernels/matvec.cl 100 333
 */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int ok, const char* what) {
  if (ok) return;
  fprintf(stderr, "%s failed\n", what);
  exit(1);
}

#ifdef WITH_TUNED_HEADER
#include "tuned.h"
typedef matvec_launch Launch;

static int choose(const char* database, cl_device_id device, int m, int n, Launch* launch) {
  char name[1024];
  (void)database;
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) == CL_SUCCESS,
        "clGetDeviceInfo");
  return matvec_choose(name, m, n, launch);
}
#else
#include <lwstune/c.h>
typedef lwstune_kernel_launch Launch;

static int choose(const char* database, cl_device_id device, int m, int n, Launch* launch) {
  /* It stays open, since the launch points into it. */
  static lwstune_db* db = NULL;
  if (db == NULL && database != NULL) db = lwstune_open(database);
  check(db != NULL, "opening the database");
  const lwstune_value sizes[] = {{"M", m}, {"N", n}};
  check(lwstune_select(db, device, "matvec", sizes, 2, NULL, launch) != LWSTUNE_ERROR,
        "lwstune_select");
  return launch->stage_count > 0;
}
#endif

static cl_kernel build(cl_context context, const char* path, const Launch* launch) {
  static char source[1 << 16];
  FILE* file = fopen(path, "r");
  check(file != NULL && fread(source, 1, sizeof source - 1, file) > 0 && fclose(file) == 0, path);
  const char* text = source;
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &code);
  check(code == CL_SUCCESS, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, launch->options, NULL, NULL) == CL_SUCCESS,
        "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, launch->stages[0].kernel, &code);
  check(code == CL_SUCCESS, "clCreateKernel");
  return kernel;
}

static cl_mem filled(cl_context context, cl_command_queue queue, size_t count, float value) {
  cl_int code = CL_SUCCESS;
  const size_t bytes = count * sizeof value;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &code);
  check(code == CL_SUCCESS, "clCreateBuffer");
  code = clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, bytes, 0, NULL, NULL);
  check(code == CL_SUCCESS, "clEnqueueFillBuffer");
  return buffer;
}

int main(int argc, char** argv) {
  check(argc >= 4, "usage: matvec MATVEC_CL M N [DATABASE]; reading the arguments");
  const cl_int m = (cl_int)strtol(argv[2], NULL, 10);
  const cl_int n = (cl_int)strtol(argv[3], NULL, 10);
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

  static Launch launch;
  check(choose(argv[4], device, m, n, &launch), "finding a launch for this device and these sizes");
  cl_kernel kernel = build(context, argv[1], &launch);
  const cl_mem buffers[3] = {filled(context, queue, (size_t)m * n, 2), filled(context, queue, n, 3),
                             filled(context, queue, m, 0)};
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
