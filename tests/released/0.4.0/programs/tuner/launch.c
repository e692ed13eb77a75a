/* lwstune_select() and lwstune_cache, of lwstune/c.h */
#include <lwstune/c.h>

#include "../ranged.h"

static void selects(const lwstune_db* db, struct Device device, cl_kernel kernel) {
  static lwstune_kernel_launch launch;
  const lwstune_value size = {"N", 20};
  const struct Buffers buffers = ranged_buffers(device);
  CHECK(lwstune_select(db, device.id, "ranged", &size, 1, NULL, &launch) == LWSTUNE_SELECTED);
  CHECK(strcmp(launch.variant, "ranged") == 0 && strcmp(launch.sources[0], "ranged.cl") == 0);
  CHECK(strcmp(launch.options, "-DWG=4") == 0 && lwstune_value_of(launch.params, "WG", 0) == 4);
  CHECK(lwstune_value_of(launch.counts, "tile", 0) == 4 && launch.stage_count == 1);
  const lwstune_stage stage = launch.stages[0];
  CHECK(strcmp(stage.kernel, "ranged") == 0 && stage.dimensions == 1);
  CHECK(stage.global[0] == 20 && stage.local[0] == 4);
  set_ranged(kernel, &buffers);
  CHECK(lwstune_enqueue(&launch, 0, device.queue, kernel, NULL) == 0);
  check_ran_at(20, device, &buffers);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  const struct Device device = first_device();
  const char* text = text_at("", ranged_for(device, argv[1]));
  lwstune_db* db = lwstune_open_text(text, strlen(text));
  lwstune_cache* cache = lwstune_open_cache(db, device.context, device.id, NULL, 0);
  const lwstune_source source = {.text = text_at(argv[1], RANGED_SOURCE)};
  CHECK(cache != NULL && lwstune_build_all(cache, "ranged", &source) == 0);

  static lwstune_ready ready;
  const lwstune_value size = {"N", 24};
  const struct Buffers buffers = ranged_buffers(device);
  CHECK(lwstune_get(cache, "ranged", &size, 1, &source, &ready) == LWSTUNE_SELECTED);
  lwstune_close_cache(cache);
  CHECK(ready.borrowed_from == NULL && ready.launch.stages[0].global[0] == 24);
  set_ranged(ready.kernels[0], &buffers);
  CHECK(lwstune_run(&ready, device.queue, NULL) == 0);
  check_ran_at(24, device, &buffers);
  selects(db, device, ready.kernels[0]);
  lwstune_release(&ready);
  lwstune_close(db);
  return 0;
}
