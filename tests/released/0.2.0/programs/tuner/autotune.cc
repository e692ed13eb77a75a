// lwstune/autotune.h
#include <lwstune/autotune.h>

#include "../device.h"
#include "../files.h"

using namespace lwstune;

namespace {

void tunes_ops(const ClContext& context) {
  const std::string path = scratch("ops.json");
  const TensorInfo input = TensorInfo::image(1, 1, 1, 64, DataType::kU8);
  TensorInfo output;
  CpuOp on_cpu;
  ClOp on_opencl;
  Autotuner tuner;
  CHECK(tuner.configure(on_cpu, flatten(), input, output, Autotuner::Seconds(0.01)).ok());
  CHECK(output.shape == std::vector<int64_t>{1, 64} && !tuner.save().ok());

  CHECK(tuner.open(path).ok());
  const std::chrono::milliseconds budget(10);
  CHECK(tuner.configure(on_cpu, flatten(), input, output, budget).ok());
  CHECK(tuner.configure(on_opencl, context, flatten(), input, output, budget).ok());
  CHECK(Autotuner(tuner).save().ok());

  Database database;
  CHECK(database.load(path).ok());
  Answer answer;
  CpuOp later_on_cpu;
  CHECK(configure_tuned(later_on_cpu, database, flatten(), input, output, &answer).ok());
  CHECK(answer.match == Match::kExact && *answer.config == on_cpu.launch_config());
  ClOp later;
  CHECK(configure_tuned(later, database, context, flatten(), input, output, &answer).ok());
  CHECK(answer.match == Match::kExact && *answer.config == on_opencl.launch_config());
}

void tunes_a_kernel(const Device& device, const DeviceId& id) {
  const KernelTuning usual;
  CHECK(usual.budget.count() == 10 && !usual.bounds_checked && usual.max_group_size == 0);
  CHECK(usual.tolerance == 0 && usual.dtype == DataType::kF32);
  const KernelTuning tuning{std::chrono::seconds(20), true, 2, 0.5, DataType::kS32};
  CHECK(tuning.budget.count() == 20 && tuning.bounds_checked && tuning.max_group_size == 2);
  CHECK(tuning.tolerance == 0.5 && tuning.dtype == DataType::kS32);

  std::array<int, 2> values{5, 6};
  cl_mem buffer = buffer_of(device, values.data(), sizeof values);
  cl_kernel kernel = kernel_on(
      device, "kernel void k(global int* x) { if (get_global_id(0) < 2) x[get_global_id(0)]++; }",
      buffer);
  const std::string path = scratch("kernel.json");
  CHECK(tune_kernel(path, device.queue, kernel, "count", {2}, {buffer}, tuning).ok());
  read_back(device, buffer, values.data(), sizeof values);
  CHECK(values == std::array{5, 6});
  Database database;
  CHECK(database.load(path).ok());
  const Answer answer = database.find(id, "count");
  CHECK(answer.match == Match::kExact && answer.config->lws.value_or(LocalSize{})[0] <= 2);

  // The hash is the one that the release stored for this kernel, so it is not tuned again.
  const std::string stored = database_for(
      id, R"("count": {"variant": "k", "finished": true, "source_hash": "1655c0dce5d2c0f0"})");
  const std::string before = contents(stored);
  CHECK(tune_kernel(stored, device.queue, kernel, "count", {2}, {buffer}).ok());
  CHECK(contents(stored) == before);
}

}  // namespace

int main() {
  const Device device = first_device();
  ClContext context;
  CHECK(context.open(device.context, device.id).ok());
  tunes_ops(context);
  tunes_a_kernel(device, context.device_id());
}
