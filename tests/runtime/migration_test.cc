// What the files in tests/released do not show of version 1.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "base/files.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;

DeviceId gpu() { return {"opencl", "GPU", "Vendor", "3.0", 8}; }

// As 0.3.0 wrote it.
Json entry_with_names() {
  return Json::parse(
      R"({"variant": "weigh", "params": {"GAIN": 0, "GROUP": 2, "T": 0}, "lws": [2, 1, 1],
    "source_hash": "1efff5950c6ec932", "case_hash": "515d72d94802a110", "date": "2026", "mode": "rapid",
    "places_for": "515d72d94802a110", "device_version": {"date": "2026", "text": "r32"}, "note": "mine",
    "findings": {"date": "2026", "flops": 16, "seconds": 2},
    "recipe": {"checksum": "e3629ae5fdcbcc20", "config_id": "weigh", "sources": ["stages.cl"],
               "options": "-DGAIN=0.5 -DGROUP=2 -DT=float", "values": {"GAIN": 0.5, "GROUP": 2, "T": "float"},
               "stages": [{"global": [16], "kernel": "weigh", "local": [2, 1, 1]}]}})");
}

std::string version_1_with(const Json& entry) {
  Json record = to_json(gpu());
  record["entries"]["weigh"] = entry;
  return pretty_json({{"format", "lwstune-db"}, {"version", 1}, {"devices", {record}}});
}

Json migrated(const Json& entry) { return parse_document(version_1_with(entry), "db"); }
Json entry_of(const Json& document) { return document["devices"][0]["entries"]["weigh"]; }

TEST(Migration, ParamsGetTheirValuesAndFieldsLoseTheirDates) {
  const Json document = migrated(entry_with_names());
  const Json entry = entry_of(document);
  EXPECT_EQ(entry["params"], Json::parse(R"({"GAIN": 0.5, "GROUP": 2, "T": "float"})"));
  EXPECT_EQ(std::tuple(entry["device_version"], entry["flops"], entry["note"]),
            std::tuple("r32", 16, "mine"));
  EXPECT_EQ(entry["findings"], Json::parse(R"({"seconds": 2})"));
  EXPECT_FALSE(entry.contains("places_for"));
  const Database database = LookupAccess::from_document(document);
  const Answer answer = database.find(gpu(), "weigh");
  ASSERT_TRUE(answer);
  EXPECT_EQ(build_options(*answer.config), "-DGAIN=0.5 -DGROUP=2 -DT=float");
  EXPECT_EQ(answer.config->params, (Params{{"GAIN", 0}, {"GROUP", 2}, {"T", 0}}));
}

TEST(Migration, WhatAnOlderWriterCopiedFromAnotherWinnerIsDropped) {
  Json copied = entry_with_names();
  copied.update({{"params", {{"T", 8}}}, {"case_hash", "other"}, {"date", "2027"}});
  const Json document = migrated(copied);
  for (const char* key : {"recipe", "device_version", "findings", "flops", "by_index"})
    EXPECT_FALSE(entry_of(document).contains(key)) << key;
  EXPECT_EQ(build_options(*LookupAccess::from_document(document).find(gpu(), "weigh").config),
            "-DT=8");
}

TEST(Migration, AnEditedEntrysIndicesAreNeverTakenForValues) {
  Json edited = entry_with_names();
  edited["params"]["T"] = 1;
  const Json document = migrated(edited);
  EXPECT_EQ(entry_of(document)["params"], edited["params"]);
  EXPECT_FALSE(LookupAccess::from_document(document).find(gpu(), "weigh"));
}

TEST(Migration, PythonsTrialsBecomeTheSearch) {
  Json entry = entry_with_names();
  entry["rejected"] = {{"weigh GROUP=8", "wrong output that varies between launches: at 3"}};
  entry["trials"] =
      Json::parse(R"({"date": "2026", "budget_seconds": 5, "files_hash": "ff", "tried": [
      {"candidate": "weigh GROUP=4 lws=4", "time_ns": 300, "checked": true, "build_ns": 2000000},
      {"candidate": "weigh GROUP=8"}, {"candidate": "weigh GROUP=2 lws=2", "time_ns": 150}]})");
  const Json document = migrated(entry);
  EXPECT_EQ(entry_of(document)["files_hash"], "ff");
  const SearchProgress search =
      progress_from(find_search(document["devices"][0], "weigh", origin_of(entry_of(document))));
  const auto trials = search.trials_in_order();
  ASSERT_EQ(trials.size(), 3);
  EXPECT_EQ(std::tuple(search.budget_seconds, search.exhausted, search.by_index),
            std::tuple(5, true, true));
  EXPECT_TRUE(trials[0].second.is_checked);
  EXPECT_EQ(search.build_seconds_of(trials[0].first), 0.002);
  EXPECT_EQ(trials[1].second.fault, Fault::kUnstable);
  EXPECT_EQ(to_string(trials[2].first), "weigh GROUP=2 lws=2");
  EXPECT_EQ(search.time_ns_of(trials[2].second), 150);
}

TEST(Migration, TheFirstWriteKeepsTheOldFileAndReplacesNoOther) {
  const std::string old = version_1_with(entry_with_names());
  const std::string path = written("db.json", old);
  ASSERT_EQ(chmod(path.c_str(), 0600), 0);
  written("db.json.v1", "another");
  load_document(path);
  open_for_writing(path);
  EXPECT_EQ(file_size(path + ".v1-2"), -1);
  for (const char* id : {"a", "b"}) save_update(path, Update{gpu(), id, Entry{.config = {"k"}}});
  EXPECT_EQ(contents_of(path + ".v1"), "another");
  EXPECT_EQ(contents_of(path + ".v1-2"), old);
  EXPECT_EQ(file_size(path + ".v1-3"), -1);
  struct stat info {};
  ASSERT_EQ(stat((path + ".v1-2").c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0600);
  const Json saved = Json::parse(contents_of(path));
  EXPECT_EQ(saved["version"], 2);
  EXPECT_EQ(entry_of(saved), entry_of(migrated(entry_with_names())));
}

}  // namespace
}  // namespace lwstune::testing
