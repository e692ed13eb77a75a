/* The case staged_N=16 of suites/own/forms.json, as databases/pocl.json has it, for C and C++. */
#pragma once

#include "../../0.2.0/programs/device.h"

/* NOLINTBEGIN(modernize-use-nullptr) */
#define STAGED "staged_N=16"
#define STAGED_OPTIONS "-DFORWARDS=1 -DGAIN=0.5 -DT=float -DWG=4 -DROOM=20"

/* The text lasts until the next call. */
static inline const char* text_at(const char* folder, const char* name) {
  static char text[1 << 16];
  char path[4096];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE* file = fopen(path, "r");
  CHECK(file != NULL);
  text[fread(text, 1, sizeof text - 1, file)] = 0;
  CHECK(feof(file) && fclose(file) == 0);
  return text;
}

/* Writes the stored entries as those of `device`, and returns the file's path. */
static inline const char* stored_for(struct Device device, const char* folder) {
  static char path[4096];
  char name[256];
  char vendor[256];
  char driver[256];
  const char* entries = strstr(text_at(folder, "databases/pocl.json"), "\"entries\"");
  CHECK(entries != NULL);
  /* The record's next key. */
  const char* end = strstr(entries, "\n   \"name\"");
  snprintf(path, sizeof path, "%s/written.json", getenv("TEST_TMPDIR"));
  FILE* file = fopen(path, "w");
  CHECK(end != NULL && file != NULL);
  fprintf(
      file,
      "{\"format\": \"lwstune-db\", \"version\": 1, \"devices\": [{%.*s\"name\": \"%s\","
      "\"backend\": \"opencl\", \"vendor\": \"%s\", \"driver\": \"%s\", \"compute_units\": %u}]}",
      (int)(end - entries), entries, device_text(device, CL_DEVICE_NAME, name),
      device_text(device, CL_DEVICE_VENDOR, vendor), device_text(device, CL_DRIVER_VERSION, driver),
      compute_units(device));
  CHECK(fclose(file) == 0);
  return path;
}

struct Stages {
  cl_kernel kernels[2];
  cl_mem y;
};

static inline struct Stages build_stages(struct Device device, const char* folder) {
  const char* source = text_at(folder, "suites/own/stages.cl");
  cl_program program = clCreateProgramWithSource(device.context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 1, &device.id, STAGED_OPTIONS, NULL, NULL) == CL_SUCCESS);
  float zeros[20] = {0};
  cl_mem numbers = buffer_of(device, zeros, sizeof zeros);
  const struct Stages stages = {
      {clCreateKernel(program, "number", NULL), clCreateKernel(program, "weigh", NULL)},
      buffer_of(device, zeros, sizeof zeros)};
  CHECK(clSetKernelArg(stages.kernels[0], 0, sizeof(cl_mem), &numbers) == CL_SUCCESS);
  CHECK(clSetKernelArg(stages.kernels[1], 0, sizeof(cl_mem), &numbers) == CL_SUCCESS);
  CHECK(clSetKernelArg(stages.kernels[1], 1, sizeof(cl_mem), &stages.y) == CL_SUCCESS);
  return stages;
}

static inline void check_both_ran(struct Device device, struct Stages stages) {
  float y[20];
  read_back(device, stages.y, y, sizeof y);
  CHECK(y[1] == 0.5F && y[15] == 7.5F && y[16] == 0);
}
/* NOLINTEND(modernize-use-nullptr) */
