/* Builds kernels/saxpy.cl with its tuned parameters, and launches it with its tuned local size.
 *
 *   lwstune tune examples/kernels/saxpy.json --db tuning.json
 *   saxpy_from_c tuning.json examples/kernels/saxpy.cl
 */

#include <lwstune/c.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1 << 20 };

static void check(int ok, const char* what) {
  if (ok) return;
  fprintf(stderr, "%s failed. %s\n", what, lwstune_error());
  exit(1);
}

static cl_kernel build(cl_context context, const char* path, const char* options) {
  static char source[1 << 16];
  FILE* file = fopen(path, "r");
  check(file != NULL && fread(source, 1, sizeof source - 1, file) > 0 && fclose(file) == 0, path);
  const char* text = source;
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, &code);
  check(code == CL_SUCCESS, "clCreateProgramWithSource");
  check(clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS, "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "saxpy", &code);
  check(code == CL_SUCCESS, "clCreateKernel");
  return kernel;
}

int main(int argc, char** argv) {
  check(argc == 3, "usage: saxpy_from_c DATABASE SAXPY_CL; reading the arguments");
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

  const char* id = "saxpy_N=1048576";
  char options[256];
  lwstune_db* db = lwstune_open(argv[1]);
  check(db != NULL, "lwstune_open");
  check(lwstune_lookup(db, device, id, NULL, NULL, options, sizeof options) != LWSTUNE_ERROR,
        "lwstune_lookup");
  cl_kernel kernel = build(context, argv[2], options);

  static float values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = (float)i;
  cl_mem buffers[2];
  for (cl_uint i = 0; i < 2; ++i) {
    buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &code);
    check(code == CL_SUCCESS, "clCreateBuffer");
    check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]) == CL_SUCCESS, "clSetKernelArg");
  }
  const cl_float a = 2;
  const cl_uint n = kCount;
  check(clSetKernelArg(kernel, 2, sizeof a, &a) == CL_SUCCESS, "clSetKernelArg");
  check(clSetKernelArg(kernel, 3, sizeof n, &n) == CL_SUCCESS, "clSetKernelArg");

  /* The global size depends on a parameter. On a miss the kernel has its own default, 1. */
  const size_t global = kCount / lwstune_param(db, device, id, "VEC", 1);
  const lwstune_match match = lwstune_launch(db, queue, kernel, id, 1, &global, 1, NULL);
  check(match != LWSTUNE_ERROR, "lwstune_launch");
  check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, sizeof values, values, 0, NULL, NULL) ==
            CL_SUCCESS,
        "clEnqueueReadBuffer");

  printf("%s %s: the last y is %.0f\n", match == LWSTUNE_MISS ? "untuned" : "tuned", options,
         values[kCount - 1]);
  lwstune_close(db);
  return 0;
}
