/* lwstune_kernel, of lwstune/c.h */
#include <lwstune/c.h>

#include "../staged.h"

static void describes(const lwstune_kernel* tuned) {
  CHECK(strcmp(lwstune_kernel_variant(tuned), "number") == 0);
  CHECK(strcmp(lwstune_kernel_source(tuned, 0), "stages.cl") == 0);
  CHECK(lwstune_kernel_source(tuned, 1) == NULL);
  CHECK(strcmp(lwstune_kernel_options(tuned), STAGED_OPTIONS) == 0);
  CHECK(strcmp(lwstune_kernel_param(tuned, "GAIN"), "0.5") == 0);
  CHECK(lwstune_kernel_param(tuned, "OTHER") == NULL);
  CHECK(lwstune_kernel_count(tuned, "numbers", -1) == 20);
  CHECK(lwstune_kernel_count(tuned, "y", -1) == -1 && lwstune_kernel_count(NULL, "y", 7) == 7);

  cl_uint dimensions = 0;
  size_t global[3];
  size_t local[3];
  CHECK(strcmp(lwstune_kernel_stage(tuned, 0, &dimensions, global, local), "number") == 0);
  CHECK(dimensions == 1 && global[0] == 16 && local[0] == 4);
  CHECK(strcmp(lwstune_kernel_stage(tuned, 1, NULL, NULL, local), "weigh") == 0 && local[0] == 0);
  CHECK(lwstune_kernel_stage(tuned, 2, NULL, NULL, NULL) == NULL);
}

static void launches(const lwstune_kernel* tuned, struct Device device, const char* folder) {
  const struct Stages stages = build_stages(device, folder);
  cl_event event = NULL;
  CHECK(lwstune_launch_stage(tuned, 0, device.queue, stages.kernels[1], NULL) == LWSTUNE_ERROR);
  CHECK(lwstune_launch_stage(tuned, 0, device.queue, stages.kernels[0], NULL) == 0);
  CHECK(lwstune_launch_stage(tuned, 1, device.queue, stages.kernels[1], &event) == 0);
  CHECK(clWaitForEvents(1, &event) == CL_SUCCESS && clReleaseEvent(event) == CL_SUCCESS);
  check_both_ran(device, stages);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  char source[4096];
  snprintf(source, sizeof source, "%s/suites/own/stages.cl", argv[1]);
  const char* const sources[] = {source, NULL};
  char hash[64];
  CHECK(lwstune_source_hash(sources, NULL, NULL, hash, 2) == LWSTUNE_ERROR);
  CHECK(lwstune_source_hash(sources, NULL, NULL, hash, sizeof hash) == 0);

  const struct Device device = first_device();
  lwstune_db* db = lwstune_open(stored_for(device, argv[1]));
  const lwstune_kernel* tuned = NULL;
  CHECK(lwstune_find_kernel(db, device.id, STAGED, "edited", &tuned) == LWSTUNE_MISS && !tuned);
  CHECK(lwstune_find_kernel(db, device.id, STAGED, hash, &tuned) > LWSTUNE_MISS && tuned);
  describes(tuned);
  launches(tuned, device, argv[1]);
  lwstune_close(db);
  return 0;
}
