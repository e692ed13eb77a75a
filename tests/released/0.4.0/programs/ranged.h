/* The kernel of suites/own/ranged.json, as databases/ranged.json has it, for C and C++. */
#pragma once

#include "../../0.3.0/programs/staged.h"

/* NOLINTBEGIN(modernize-use-nullptr) */
#define RANGED_SOURCE "suites/own/ranged.cl"

struct Setting {
  short offset;
  float gain;
};

/* Writes the stored record as that of `device`, and returns the file's path. */
static inline const char* ranged_for(struct Device device, const char* folder) {
  static char path[4096];
  char room[256];
  snprintf(path, sizeof path, "%s/written.json", getenv("TEST_TMPDIR"));
  FILE* file = fopen(path, "w");
  CHECK(file != NULL);
  for (const char* line = text_at(folder, "databases/ranged.json"); *line != 0;) {
    const size_t length = strcspn(line, "\n");
    if (strncmp(line, "   \"compute_units\"", 18) == 0) {
      fprintf(file, "\"compute_units\": %u,", compute_units(device));
    } else if (strncmp(line, "   \"name\": \"pthread", 19) == 0) {
      fprintf(file, "\"name\": \"%s\",", device_text(device, CL_DEVICE_NAME, room));
    } else if (strncmp(line, "   \"vendor\"", 11) == 0) {
      fprintf(file, "\"vendor\": \"%s\"", device_text(device, CL_DEVICE_VENDOR, room));
    } else {
      fprintf(file, "%.*s\n", (int)length, line);
    }
    line += length + strspn(line + length, "\n");
  }
  CHECK(fclose(file) == 0);
  return path;
}

struct Buffers {
  cl_mem y;
  cl_mem settings;
  struct Setting common;
};

static inline struct Buffers ranged_buffers(struct Device device) {
  float zeros[32] = {0};
  struct Setting setting = {2, 3};
  const struct Buffers buffers = {buffer_of(device, zeros, sizeof zeros),
                                  buffer_of(device, &setting, sizeof setting),
                                  {1, 0.5F}};
  return buffers;
}

static inline void set_ranged(cl_kernel kernel, const struct Buffers* buffers) {
  CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers->y) == CL_SUCCESS);
  CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers->settings) == CL_SUCCESS);
  CHECK(clSetKernelArg(kernel, 2, sizeof buffers->common, &buffers->common) == CL_SUCCESS);
  CHECK(clSetKernelArg(kernel, 3, 4 * sizeof(float), NULL) == CL_SUCCESS);
}

static inline void check_ran_at(size_t size, struct Device device, const struct Buffers* buffers) {
  float y[32];
  read_back(device, buffers->y, y, sizeof y);
  CHECK(y[size - 2] == 6.0F + 0.5F * (float)size && y[size] == 0);
}
/* NOLINTEND(modernize-use-nullptr) */
