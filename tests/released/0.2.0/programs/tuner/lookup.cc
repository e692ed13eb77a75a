// lwstune/lookup.h, launch_config.h and status.h, without OpenCL.
#include <lwstune/lookup.h>

#include "../files.h"

using namespace lwstune;

namespace {

template <class Enum>
bool count_from_zero(std::initializer_list<Enum> values) {
  int next = 0;
  for (const Enum value : values) {
    if (static_cast<int>(value) != next++) return false;
  }
  return true;
}

void statuses() {
  using enum StatusCode;
  CHECK(count_from_zero({kOk, kInvalidArgument, kIllegalLaunch, kBuildFailed, kWrongOutput,
                         kOutOfMemory, kDeviceError, kIoError}));
  CHECK(Status().ok() && Status().code() == kOk && Status().message().empty());
  const Status failed(kDeviceError, "why");
  CHECK(!failed.ok() && failed.code() == kDeviceError && failed.message() == "why");
}

void launch_configs() {
  const LaunchConfig config{"tile", Params{{"vec", 4}, {"items", 8}}, LocalSize{256, 1, 1}};
  CHECK(config == LaunchConfig{.variant = "tile", .params = config.params, .lws = {{256, 1, 1}}});
  CHECK(LaunchConfig{"direct"} < config && !LaunchConfig{}.lws);
  CHECK(to_string(config) == "tile items=8 vec=4 lws=256");
  CHECK(build_options({.params = {{"VEC", 4}, {"TILE", 16}}}) == "-DTILE=16 -DVEC=4");

  const DeviceId id{"cpu", "n", "v", "d", 2};
  CHECK(id ==
        DeviceId{.backend = "cpu", .name = "n", .vendor = "v", .driver = "d", .compute_units = 2});
  CHECK(DeviceId{} < id && DeviceId{}.compute_units == 0);
}

void answers() {
  CHECK(count_from_zero({Match::kExact, Match::kStale, Match::kNearest, Match::kDefault}));
  const LaunchConfig config;
  const Answer answer{Match::kStale, &config, "id", true, false};
  CHECK(answer && answer.match == Match::kStale && answer.config == &config);
  CHECK(answer.config_id == "id" && answer.driver_changed && !answer.source_changed);
  CHECK(to_string(answer) == "stale (driver changed)");
  CHECK(!Answer{} && Answer{}.match == Match::kDefault);

  const LookupCounts counts{1, 2, 3, 4};
  CHECK(counts.exact == 1 && counts.stale == 2 && counts.nearest == 3 && counts.misses == 4);
}

void lookups(const std::string& release) {
  const DeviceId h100{"opencl", "NVIDIA H100 80GB HBM3", "NVIDIA Corporation", "580.178.04", 132};
  const std::string id = "channel_shuffle_nchw_f16_1024x136x28x28_g4";
  const std::string hash = "68b98452447b1a28";
  Database database;
  CHECK(!Database().find(h100, id));
  CHECK(database.load(release + "/databases/h100-large.json").ok());
  CHECK(database.load(scratch("missing.json")).code() == StatusCode::kIoError);
  CHECK(database.load(release + "/suites/ops.json").code() == StatusCode::kInvalidArgument);

  Answer answer = database.find(h100, id, hash);
  CHECK(answer.match == Match::kExact && to_string(answer) == "exact" && answer.config_id == id);
  CHECK(to_string(*answer.config) == "direct items=1 vec=16 lws=256");
  CHECK(database.find(h100, id).match == Match::kExact);

  answer = database.find(h100, id, "edited");
  CHECK(answer.match == Match::kStale && answer.source_changed && !answer.driver_changed);
  DeviceId upgraded = h100;
  upgraded.driver = "600";
  answer = database.find(upgraded, id, hash);
  CHECK(answer.match == Match::kStale && answer.driver_changed && !answer.source_changed);

  const auto any = [](const LaunchConfig&) { return true; };
  const auto none = [](const LaunchConfig&) { return false; };
  const std::string similar = "channel_shuffle_nchw_f16_1040x136x28x28_g4";
  CHECK(!database.find(h100, similar));
  answer = database.find_usable(h100, similar, hash, any);
  CHECK(answer.match == Match::kNearest && answer.config_id == id);
  CHECK(!database.find_usable(h100, id, hash, none));
  CHECK(!database.find_usable(h100, similar, hash, any, none));
  CHECK(database.find_usable(h100, id, hash, any, none).match == Match::kExact);

  const LookupCounts counts = Database(database).counts();
  CHECK(counts.exact == 3 && counts.stale == 2 && counts.nearest == 1 && counts.misses == 3);
}

void own_kernels(const std::string& release) {
  CHECK(kernel_config_id("scale", {{"ROWS", 2}, {"N", 32}}) == "scale_N=32_ROWS=2");
  const std::string own = release + "/suites/own/";
  std::string hash;
  CHECK(kernel_source_hash(own + "scale.cl", "-DFACTOR=2", {own + "headers"}, hash).ok());
  CHECK(hash == "02549dadb481a58c");
  CHECK(!kernel_source_hash(own + "missing.cl", "", {}, hash).ok());
}

// A reader replays the journal.
void journals(const std::string& release) {
  Database database;
  CHECK(database.load(release + "/databases/killed.json").ok());
  const DeviceId fake{"opencl", "Fake GPU", "lwstune", "1.0", 4};
  CHECK(database.find(fake, "flatten_u8_4096_1_1_4096_1").match == Match::kExact);
}

}  // namespace

int main(int argc, char** argv) {
  CHECK(argc == 2);
  statuses();
  launch_configs();
  answers();
  lookups(argv[1]);
  own_kernels(argv[1]);
  journals(argv[1]);
}
