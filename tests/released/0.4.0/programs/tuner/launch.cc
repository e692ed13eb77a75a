// lwstune/kernel_cache.h and context.h, and what lookup.h and launch.h have for a KernelLaunch
#include <lwstune/kernel_cache.h>
#include <lwstune/launch.h>

#include "../ranged.h"

using namespace lwstune;

namespace {

void selects(const Database& database, const DeviceId& id, const Device& device, cl_kernel kernel) {
  KernelLaunch launch;
  const Answer answer = database.select(id, "ranged", {{"N", 20}}, launch);
  CHECK(answer.match == Match::kSelected && !answer.source_checked && !answer.case_changed);
  const Buffers buffers = ranged_buffers(device);
  set_ranged(kernel, &buffers);
  CHECK(launch_stage(launch, 0, device.queue, kernel).ok());
  check_ran_at(20, device, &buffers);
  CHECK(database.counts().selected > 0 && !database.select(id, "ranged", {{"N", 400}}, launch));
}

// The shipped file is of the device that it was written on, which is this one or like it.
void reads_shipped(const ClContext& context, const Source& source, const char* folder) {
  Database database;
  CHECK(database.load_text(text_at(folder, "shipped.json")).ok());
  ReadyKernel ready;
  CHECK(KernelCache(database, context).get("ranged", {{"N", 24}}, source, ready).ok());
  CHECK(ready.launch().stages[0].local[0] == 4);
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(argc == 2);
  const Device device = first_device();
  const std::string binaries = std::string(getenv("TEST_TMPDIR")) + "/binaries";
  Database database;
  ClContext context;
  CHECK(database.load(ranged_for(device, argv[1])).ok());
  CHECK(context.open(device.context, device.id, binaries, ClContext::kDefaultBinaryBytes).ok());
  const KernelCache kernels(database, context);
  const Source source = Source::from_files({std::string(argv[1]) + "/" RANGED_SOURCE});
  CHECK(kernels.build_all("ranged", source).ok() && context.compiled_programs() == 1);

  ReadyKernel ready;
  CHECK(!kernels.get("ranged", {{"N", 24}}, "kernel void ranged() {}", ready).ok());
  CHECK(kernels.get("ranged", {{"N", 24}}, source, ready).ok());
  CHECK(ready.match() == Match::kSelected && ready.borrowed_from() == nullptr);
  const Buffers buffers = ranged_buffers(device);
  CHECK(!ready.set_stage_arguments(1, buffers.y).ok());
  CHECK(ready.set_arguments(buffers.y, buffers.settings, buffers.common, LocalMemory{16}).ok());
  CHECK(ready.enqueue(device.queue).ok());
  check_ran_at(24, device, &buffers);
  selects(database, context.device_id(), device, ready.kernel());
  reads_shipped(context, source, argv[1]);
}
