/* lwstune/c.h */
#include <lwstune/c.h>

#include "../device.h"

static lwstune_db* open_for(struct Device device, const char* driver) {
  char path[4096];
  char name[256];
  char vendor[256];
  snprintf(path, sizeof path, "%s/written.json", getenv("TEST_TMPDIR"));
  FILE* file = fopen(path, "w");
  CHECK(file != NULL);
  fprintf(file,
          "{\"format\": \"lwstune-db\", \"version\": 1, \"devices\": [{\"backend\": \"opencl\","
          "\"name\": \"%s\", \"vendor\": \"%s\", \"driver\": \"%s\", \"compute_units\": %u,"
          "\"entries\": {\"k_N=12\": {\"variant\": \"k\", \"params\": {\"TILE\": 16, \"VEC\": 4},"
          "\"lws\": [4, 1, 1], \"source_hash\": \"abc\"}}}]}",
          device_text(device, CL_DEVICE_NAME, name), device_text(device, CL_DEVICE_VENDOR, vendor),
          driver, compute_units(device));
  fclose(file);
  lwstune_db* db = lwstune_open(path);
  CHECK(db != NULL);
  return db;
}

static void looks_up(const lwstune_db* db, cl_device_id device) {
  size_t lws[3] = {9, 9, 9};
  char options[32];
  const lwstune_match match = lwstune_lookup(db, device, "k_N=12", "abc", lws, options, 32);
  CHECK(match == LWSTUNE_EXACT && lws[0] == 4 && lws[1] == 1 && lws[2] == 1);
  CHECK(strcmp(options, "-DTILE=16 -DVEC=4") == 0);
  CHECK(lwstune_lookup(db, device, "k_N=12", NULL, NULL, NULL, 0) == LWSTUNE_EXACT);
  CHECK(lwstune_lookup(db, device, "k_N=12", "edited", NULL, NULL, 0) == LWSTUNE_STALE);
  CHECK(lwstune_lookup(db, device, "k_N=13", NULL, lws, options, 32) == LWSTUNE_MISS);
  CHECK(lws[0] == 0 && lws[1] == 0 && lws[2] == 0 && options[0] == 0);
  CHECK(lwstune_lookup(db, device, "k_N=12", NULL, NULL, options, 4) == LWSTUNE_ERROR);
  CHECK(strlen(lwstune_error()) > 0);

  CHECK(lwstune_param(db, device, "k_N=12", "VEC", -1) == 4);
  CHECK(lwstune_param(db, device, "k_N=12", "OTHER", -1) == -1);
  CHECK(lwstune_param(db, device, "k_N=13", "VEC", 7) == 7);
}

static void launches(const lwstune_db* db, struct Device device) {
  int sizes[2] = {0, 0};
  cl_mem buffer = buffer_of(device, sizes, sizeof sizes);
  cl_kernel kernel = kernel_on(device, TELLS_ITS_SIZES, buffer);
  size_t global = 12;
  cl_event event = NULL;
  CHECK(lwstune_launch(db, device.queue, kernel, "k_N=12", 1, &global, 0, &event) == LWSTUNE_EXACT);
  CHECK(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
  read_back(device, buffer, sizes, sizeof sizes);
  CHECK(sizes[0] == 4 && sizes[1] == 12);

  global = 5;
  CHECK(lwstune_launch(db, device.queue, kernel, "k_N=12", 1, &global, 1, NULL) == LWSTUNE_EXACT);
  read_back(device, buffer, sizes, sizeof sizes);
  CHECK(sizes[0] == 4 && sizes[1] == 8);

  CHECK(lwstune_launch(NULL, device.queue, kernel, "k_N=12", 1, &global, 0, NULL) == LWSTUNE_MISS);
  read_back(device, buffer, sizes, sizeof sizes);
  CHECK(sizes[1] == 5);
  CHECK(lwstune_launch(db, device.queue, kernel, "k_N=12", 1, NULL, 0, NULL) == LWSTUNE_ERROR);
}

int main(void) {
  CHECK(LWSTUNE_ERROR == -1 && LWSTUNE_MISS == 0 && LWSTUNE_EXACT == 1 && LWSTUNE_STALE == 2);
  CHECK(lwstune_open("missing.json") == NULL && strstr(lwstune_error(), "missing.json") != NULL);

  const struct Device device = first_device();
  char driver[256];
  lwstune_db* db = open_for(device, device_text(device, CL_DRIVER_VERSION, driver));
  looks_up(db, device.id);
  launches(db, device);
  lwstune_close(db);

  db = open_for(device, "an older driver");
  CHECK(lwstune_lookup(db, device.id, "k_N=12", "abc", NULL, NULL, 0) == LWSTUNE_STALE);
  lwstune_close(db);
  return 0;
}
