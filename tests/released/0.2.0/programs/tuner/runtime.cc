// lwstune/runtime.h
#include <lwstune/runtime.h>

#include "../device.h"
#include "../files.h"

using namespace lwstune;

namespace {

// `configure` takes a database, an input, an output and, or not, a place for the answer.
template <class Target, class Configure>
void check_answers(const DeviceId& device, const Target& target, const std::string& launch,
                   const std::string& text, Configure configure) {
  const std::string stored = "flatten_u8_64_1_1_64_1";
  Database database;
  const std::string entries = '"' + stored + R"(": {"source_hash": "old", )" + launch +
                              R"(}, "flatten_f32_64_1_1_64_1": {"variant": "unknown"})";
  CHECK(database.load(database_for(device, entries)).ok());

  Answer answer;
  TensorInfo output;
  const TensorInfo input = TensorInfo::image(1, 1, 1, 64, DataType::kU8);
  CHECK(configure(database, input, output).ok() && to_string(target.launch_config()) == text);
  CHECK(output.shape == std::vector<int64_t>{1, 64});
  CHECK(configure(database, input, output, &answer).ok());
  CHECK(answer.match == Match::kStale && answer.source_changed && !answer.driver_changed);

  output = {};
  CHECK(configure(database, TensorInfo::image(1, 1, 1, 80, DataType::kU8), output, &answer).ok());
  CHECK(answer.match == Match::kNearest && answer.config_id == stored);
  CHECK(to_string(target.launch_config()) == text);

  // An entry that is not legal is passed over.
  output = {};
  CHECK(configure(database, TensorInfo::image(1, 1, 1, 64, DataType::kF32), output, &answer).ok());
  CHECK(answer.match == Match::kDefault && target.config_id() == "flatten_f32_64_1_1_64_1");
  CHECK(configure(database, TensorInfo{}, output).code() == StatusCode::kInvalidArgument);
}

}  // namespace

int main() {
  CpuOp on_cpu;
  check_answers(cpu_device_id(), on_cpu,
                R"("variant": "runs", "params": {"threads": 1, "tile_kib": 256})",
                "runs threads=1 tile_kib=256", [&](const Database& database, auto&&... rest) {
                  return configure_tuned(on_cpu, database, flatten(), rest...);
                });

  const Device device = first_device();
  ClContext context;
  CHECK(context.open(device.context, device.id).ok());
  ClOp on_opencl;
  check_answers(context.device_id(), on_opencl,
                R"("variant": "direct", "params": {"items": 2, "vec": 8}, "lws": [2, 1, 1])",
                "direct items=2 vec=8 lws=2", [&](const Database& database, auto&&... rest) {
                  return configure_tuned(on_opencl, database, context, flatten(), rest...);
                });
}
