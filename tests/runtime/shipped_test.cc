// Files that were pruned for shipping, and devices that were never tuned.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "runtime/database/device_likeness.h"
#include "runtime/database/document.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/lookup_tables.h"
#include "runtime/database/object_table.h"
#include "runtime/database/packed.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;

DeviceId gpu(int number, const char* driver = "1") {
  return {"opencl", fmt::format("GPU\n\"{}", number), "v", driver, 4};
}

Json three_devices() {
  Json document = empty_document();
  for (const DeviceId& device : {gpu(0), gpu(1), gpu(1, "2"), gpu(2)}) {
    for (const int64_t size : {1, 2, 3}) {
      Entry entry{.config = {"k", {{"V", size + device.name.back() + device.driver[0]}}}};
      if (size == 3) entry.config.params["W"] = 1;
      apply_update(document, to_json(Update{device, fmt::format("k_N={}", size), entry}));
    }
  }
  return document;
}

TEST(Packed, ItHoldsTheSameAndEachDeviceIsReadAtItsFirstUse) {
  const Json document = three_devices();
  const std::string text = format_packed_document(document);
  EXPECT_EQ(parse_document(text, "packed"), document);
  const Database whole = LookupAccess::from_document(document);
  std::string with_crlf;
  for (const char c : text) with_crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (const std::string& form : {text, with_crlf, pretty_json(Json::parse(text))}) {
    Database database;
    require(database.load(written("db.json", form)));
    const auto ready = [&] {
      return std::ranges::count(LookupAccess::tables(database).hardware, true,
                                [](const Hardware& one) { return one.is_ready.load(); });
    };
    EXPECT_EQ(ready(), form == text ? 0 : 3);
    EXPECT_TRUE(database.find(gpu(1), "k_N=1"));
    EXPECT_EQ(ready(), form == text ? 1 : 3);
    for (const DeviceId& device : {gpu(0), gpu(1), gpu(1, "2"), gpu(2, "9")}) {
      EXPECT_EQ(*database.find(device, "k_N=3").config, *whole.find(device, "k_N=3").config);
      EXPECT_EQ(database.find(device, "k_N=2").match, whole.find(device, "k_N=2").match);
    }
    EXPECT_FALSE(database.find(gpu(3), "k_N=1"));
  }
}

TEST(Packed, ADamagedFileIsRefusedOrRead) {
  const std::string text = format_packed_document(three_devices());
  for (size_t size = 0; size + 1 < text.size(); size += 7)
    EXPECT_EQ(Database().load_text(text.substr(0, size)).code(), StatusCode::kInvalidArgument);
  Random random(1);
  for (int i = 0; i < 1000; ++i) {
    Database database;
    const Status status = database.load_text(mutated(text, random));
    EXPECT_TRUE(status.ok() || status.code() == StatusCode::kInvalidArgument) << status.message();
    database.find(gpu(1), "k_N=1");
  }
}

TEST(Tables, TheyKeepEveryValueAndCannotGrowWithoutEnd) {
  const std::vector<Json> objects = Json::parse(
      R"([{"a": 1, "b": {"0": [], "c": {}}}, {"a": 1.0, "b": {"0": null, "c": {}}}, {"z": 1}])");
  int64_t room = 1000;
  EXPECT_EQ(compact_json(unpack_objects(pack_objects(objects), room)), compact_json(objects));
  room = 50;
  EXPECT_THAT(error_of([&] { unpack_objects(pack_objects(objects), room); }),
              ::testing::HasSubstr("more than a database may"));
}

TEST(Likeness, TheSameGpuThenItsFamilyThenItsVendor) {
  // A device, others from the most like it to the least, and one that is unrelated.
  const std::vector<std::vector<const char*>> rankings{
      {"Mali-G78 r1p1", "Mali-G78 r1p0", "Mali-G78", "Mali-G77", "Mali-G710", "Mali-T860", "G78"},
      {"NVIDIA H100 80GB HBM3", "NVIDIA H100 PCIe", "NVIDIA H200", "Tesla V100", "AMD H100"},
      {"NVIDIA GeForce RTX 3080", "GeForce RTX 3080 Ti", "NVIDIA GeForce RTX 3090",
       "NVIDIA GeForce RTX 4080", "GeForce GTX 1080", ""},
      {"QUALCOMM Adreno(TM) 640", "Adreno (TM) 640 v2", "QUALCOMM Adreno(TM) 650", "Adreno 740",
       "640"},
      {"gfx1030", "gfx1030:xnack-", "gfx1031", "gfx906", "AMD Radeon RX 6800", "Mali-G52"},
      {"Intel(R) UHD Graphics 620", "Intel(R) UHD Graphics 630", "Intel(R) Arc(TM) A770",
       "pthread-Intel(R) UHD"},
      {"Vivante GC8000", "Vivante GC7000", "Vivante VIP8000", "V3D"}};
  for (const std::vector<const char*>& names : rankings) {
    int64_t last = INT64_MAX;
    for (const char* name : names) {
      const int64_t likeness = lwt_likeness(lwt_name_of(names[0]), lwt_name_of(name));
      EXPECT_LT(likeness, last) << name;
      last = likeness;
    }
    EXPECT_EQ(last, 0) << names.back();
  }
}

}  // namespace
}  // namespace lwstune::testing
