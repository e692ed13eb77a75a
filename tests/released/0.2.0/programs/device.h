/* The machine's first OpenCL device, for C and C++. The process's end releases everything. */
#pragma once

#include <lwstune/cl_handles.h>
#include <string.h>

#include "check.h"

/* NOLINTBEGIN(modernize-use-nullptr) */
struct Device {
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
};

static inline struct Device first_device(void) {
  struct Device device;
  cl_platform_id platform;
  CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device.id, NULL) == CL_SUCCESS);
  device.context = clCreateContext(NULL, 1, &device.id, NULL, NULL, NULL);
  device.queue = clCreateCommandQueue(device.context, device.id, 0, NULL);
  CHECK(device.queue != NULL);
  return device;
}

/* Without the spaces around it, as a database has it. The text lies in `room`. */
static inline const char* device_text(struct Device device, cl_device_info what, char room[256]) {
  CHECK(clGetDeviceInfo(device.id, what, 256, room, NULL) == CL_SUCCESS);
  for (size_t end = strlen(room); end > 0 && room[end - 1] == ' '; --end) room[end - 1] = 0;
  return room + strspn(room, " ");
}

static inline cl_uint compute_units(struct Device device) {
  cl_uint units = 0;
  clGetDeviceInfo(device.id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
  return units;
}

static inline cl_mem buffer_of(struct Device device, void* data, size_t bytes) {
  cl_mem buffer = clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, bytes, data, NULL);
  CHECK(buffer != NULL);
  return buffer;
}

static inline void read_back(struct Device device, cl_mem buffer, void* data, size_t bytes) {
  CHECK(clEnqueueReadBuffer(device.queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL) ==
        CL_SUCCESS);
}

/* The kernel `k` of `source`, whose one argument is `buffer`. */
static inline cl_kernel kernel_on(struct Device device, const char* source, cl_mem buffer) {
  cl_program program = clCreateProgramWithSource(device.context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &device.id, "-DONE=1", NULL, NULL) == CL_SUCCESS);
  cl_kernel kernel = clCreateKernel(program, "k", NULL);
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) == CL_SUCCESS);
  return kernel;
}
/* NOLINTEND(modernize-use-nullptr) */

/* It writes the local and the global size that it was launched with. */
#define TELLS_ITS_SIZES                 \
  "kernel void k(global int* sizes) {"  \
  "  if (get_global_id(0) > 0) return;" \
  "  sizes[0] = get_local_size(0);"     \
  "  sizes[1] = get_global_size(0);"    \
  "}"
