// The run-time lookup against its two references: std::unordered_map, and parsing the same JSON.

#include <benchmark/benchmark.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <random>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "lwstune/lookup.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/lookup_tables.h"
#include "runtime/database/packed.h"
#include "runtime/database/selector.h"
#include "runtime/database/store.h"

namespace lwstune::internal::inline bench {
namespace {

constexpr const char* kHash = "0123456789abcdef";

// A database in a temporary file, and its ids in a random order.
struct Sample {
  explicit Sample(int64_t entries) {
    const Entry entry{
        .config = {"tile", {{"kib", 16}, {"vec", 8}, {"segment", 128}}, LocalSize{256, 1, 1}},
        .origin = {kHash},
        .time_ns = 6100,
        .default_time_ns = 8700,
        .copy_time_ns = 6000,
        .date = "2026-01-01T00:00:00Z"};
    Json document = empty_document();
    for (int64_t i = 0; i < entries; ++i) {
      ids.push_back(fmt::format("im2col_nchw_f32_1x{}x56x56_k3x3_s1x1_p1x1x1x1_d1x1_b0_z0", i));
      apply_update(document, to_json(Update{device, ids.back(), entry}));
    }
    std::ranges::shuffle(ids, std::mt19937_64());
    replace_file(path, format_document(document));
  }
  ~Sample() { std::remove(path.c_str()); }
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  DeviceId device{"opencl", "NVIDIA H100 80GB HBM3", "NVIDIA Corporation", "580.178.04", 132};
  std::string path = std::filesystem::temp_directory_path() /
                     fmt::format("lwstune_{}.json", std::random_device()());
  std::vector<std::string> ids;
};

void exact_hit(benchmark::State& state) {
  const Sample sample(state.range());
  Database database;
  require(database.load(sample.path));
  while (state.KeepRunningBatch(state.range())) {
    for (const std::string& id : sample.ids)
      benchmark::DoNotOptimize(database.find(sample.device, id, kHash).config);
  }
}

void unordered_map_hit(benchmark::State& state) {
  const Sample sample(state.range());
  std::vector<std::string> sorted = sample.ids;
  std::ranges::sort(sorted);
  std::unordered_map<std::string, LaunchConfig> map;
  for (const std::string& id : sorted) map[id];
  while (state.KeepRunningBatch(state.range())) {
    for (const std::string& id : sample.ids) benchmark::DoNotOptimize(map.find(id));
  }
}

void load(benchmark::State& state) {
  const Sample sample(state.range());
  while (state.KeepRunning()) require(Database().load(sample.path));
}

// From memory, so the reference does not pay for reading the file.
void nlohmann_parse(benchmark::State& state) {
  const Sample sample(state.range());
  const std::string text = read_file(sample.path, kMaxDatabaseBytes);
  while (state.KeepRunning()) benchmark::DoNotOptimize(Json::parse(text));
}

// At random sizes that were never tuned, with the selector of the file in LWSTUNE_DATABASE.
void selected_launch(benchmark::State& state) {
  const char* path = std::getenv("LWSTUNE_DATABASE");
  if (path == nullptr)
    return state.SkipWithError("set LWSTUNE_DATABASE to a database with a selector");
  const Json record = load_document(path)["devices"].at(0);
  const std::string name = record.at("selectors").begin().key();
  const std::optional<Selector> selector = selector_from(record["selectors"][name]);
  if (!selector) return state.SkipWithError("its selector was edited");
  const DeviceId device = device_from(record).value_or(DeviceId{});
  Database database;
  require(database.load(path));
  SizeDraws draws(selector->covers, {}, 0);
  std::vector<std::vector<lwstune_value>> all(4096);
  for (std::vector<lwstune_value>& sizes : all) {
    for (const int64_t size : draws.random().value_or(SizeValues{}))
      sizes.push_back({selector->covers.axes()[sizes.size()].name.c_str(), size});
  }
  KernelLaunch launch;
  while (state.KeepRunningBatch(std::ssize(all))) {
    for (const std::vector<lwstune_value>& sizes : all)
      benchmark::DoNotOptimize(database.select(device, name, sizes.data(), sizes.size(), launch));
  }
  state.counters["misses"] = static_cast<double>(database.counts().misses);
}

int64_t peak_kibibytes() {
  // getrusage() would count the parent's peak too.
  const std::string status = read_file("/proc/self/status", 1 << 20);
  return std::stoll(status.substr(status.find(':', status.find("VmHWM")) + 1));
}

// Loads the shipped file in LWSTUNE_DATABASE, and reads the part of its last device.
void first_lookup(benchmark::State& state) {
  static const int64_t peak_at_start = peak_kibibytes();
  const char* path = std::getenv("LWSTUNE_DATABASE");
  DeviceId device;
  if (const std::string text = path != nullptr ? read_file(path, kMaxDatabaseBytes) : "";
      const std::optional<PackedFile> file = split_packed_file(text)) {
    device = file->records.back().device;
  } else {
    return state.SkipWithError("set LWSTUNE_DATABASE to a file that was pruned for shipping");
  }
  while (state.KeepRunning()) {
    Database database;
    require(database.load(path));
    if (LookupAccess::tables(database).of(device).at(0).winners.empty()) reject("it has no entry");
  }
  state.counters["peak_MB"] = 1024e-6 * static_cast<double>(peak_kibibytes() - peak_at_start);
}

BENCHMARK(first_lookup)->Unit(benchmark::kMillisecond);
BENCHMARK(selected_launch);
BENCHMARK(exact_hit)->Arg(300)->Arg(100000);
BENCHMARK(unordered_map_hit)->Arg(300)->Arg(100000);
BENCHMARK(load)->Arg(100000)->Unit(benchmark::kMillisecond);
BENCHMARK(nlohmann_parse)->Arg(100000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace lwstune::internal::inline bench

BENCHMARK_MAIN();
