// Which winners a database keeps, and whom it gives them to.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "backends/device_version.h"
#include "base/files.h"
#include "runtime/database/cluster.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tests/support/allocations.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
namespace fs = std::filesystem;

DeviceId gpu(const std::string& name = "GPU") { return {"opencl", name, "Vendor", "3.0", 8}; }

Update tuned(size_t lws, const char* source = "aa", Mode mode = Mode::kNormal,
             const char* date = "2026", const DeviceId& device = gpu()) {
  return {device, "k",
          Entry{.config = {"k", {}, LocalSize{lws, 1, 1}},
                .origin = {source, "", device_version(device)},
                .mode = mode,
                .date = date}};
}

Json document_of(const std::vector<Update>& updates) {
  Json document = empty_document();
  for (const Update& one : updates) apply_update(document, to_json(one));
  return document;
}

Json merged(const Json& a, const Json& b) { return merge_documents(std::vector<Json>{a, b}); }

// As "exact 64". Both kinds of lookup must agree.
std::string answer(const Json& document, const char* source = "", const DeviceId& device = gpu()) {
  const Database database = LookupAccess::from_document(document);
  const size_t before = allocation_count();
  const Answer found = database.find(device, "k", source);
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(
      database.find_usable(device, "k", source, [](const LaunchConfig&) { return true; }).config,
      found.config);
  if (!found) return "miss";
  return fmt::format("{} {}", to_string(found), found.config->lws.value_or(LocalSize{})[0]);
}

TEST(Merge, KeepsAWinnerForEachSource) {
  const Json both = merged(document_of({tuned(1, "old", Mode::kExhaustive, "2025")}),
                           document_of({tuned(2, "new", Mode::kRapid, "2026")}));
  EXPECT_EQ(answer(both), "exact 2");
  EXPECT_EQ(answer(both, "new"), "exact 2");
  EXPECT_EQ(answer(both, "old"), "exact 1");
  EXPECT_EQ(answer(both, "third"), "stale (source changed) 2");

  Json tuned_again = both;
  apply_update(tuned_again, to_json(tuned(3, "third")));
  EXPECT_EQ(answer(tuned_again), "exact 3");
  EXPECT_EQ(answer(tuned_again, "old"), "exact 1");
  EXPECT_EQ(answer(tuned_again, "new"), "exact 2");
}

Update with_search(Update update, const char* case_hash) {
  Entry entry = update.entry.value_or(Entry{});
  entry.origin.case_hash = case_hash;
  update.progress = SearchProgress{.origin = entry.origin};
  update.entry = entry;
  return update;
}

TEST(Update, KeepsEveryWinnerAndTheLatestSearches) {
  std::vector<Update> updates{tuned(99, "plain")};
  for (size_t form = 1; form <= 17; ++form) {
    updates.push_back(with_search(tuned(form, std::to_string(form).c_str(), Mode::kNormal,
                                        std::to_string(2030 + form).c_str()),
                                  "cc"));
  }
  const Json document = document_of(updates);
  EXPECT_EQ(answer(document), "exact 17");
  EXPECT_EQ(answer(document, "plain"), "exact 99");
  EXPECT_EQ(answer(document, "1"), "exact 1");
  const Json record = find_record(document, gpu());
  EXPECT_TRUE(find_search(record, "k", {"2", "cc"}).is_object());
  EXPECT_TRUE(find_search(record, "k", {"1", "cc"}).is_null());
}

TEST(Update, ErasesOnlyWhatIsOfItsOwnCase) {
  const Update other = with_search(tuned(1), "other");
  const Update erasure{.device = gpu(), .config_id = "k", .erase = true, .origin = {"aa", "own"}};
  EXPECT_EQ(document_of({other, with_search(tuned(2), "own"), erasure}), document_of({other}));
}

TEST(Merge, TheGroupingDoesNotMatterWhenSourcesAlternate) {
  std::vector<Json> parts{document_of({tuned(1, "aa", Mode::kExhaustive, "2021")}),
                          document_of({tuned(2, "aa", Mode::kNormal, "2022")}),
                          document_of({tuned(3, "bb", Mode::kNormal, "2023")}),
                          document_of({tuned(4, "aa", Mode::kRapid, "2024")})};
  const Json first = merged(merged(parts[0], parts[1]), merged(parts[2], parts[3]));
  EXPECT_EQ(answer(first), "exact 1");
  EXPECT_EQ(answer(first, "bb"), "exact 3");
  EXPECT_EQ(merged(first, first), first);
  std::ranges::sort(parts);
  do {
    EXPECT_EQ(merged(merged(parts[0], parts[1]), merged(parts[2], parts[3])), first);
    EXPECT_EQ(merged(merged(merged(parts[0], parts[1]), parts[2]), parts[3]), first);
  } while (std::ranges::next_permutation(parts).found);
}

TEST(Merge, KeepsTheSearchOfEachSource) {
  const auto search = [](const char* source, int64_t trials) {
    SearchProgress progress{.origin = {source}};
    for (int64_t i = 0; i < trials; ++i) progress.trials[{"k", {{"P", i}}}] = {.ratio = 1};
    return document_of({{gpu(), "k", {}, progress}});
  };
  const Json both = merged(search("old", 2), search("new", 1));
  EXPECT_EQ(find_search(find_record(both, gpu()), "k", {"new"})["trials"].size(), 1);
  EXPECT_EQ(find_search(find_record(both, gpu()), "k", {"old"})["trials"].size(), 2);
}

TEST(DeviceVersion, ANewOneMakesAnEntryStale) {
  const DeviceId mali = gpu("Mali");
  note_device_version(mali, "r32");
  Json document = document_of({tuned(1, "aa", Mode::kExhaustive, "2025", mali)});
  const Database loaded_before = LookupAccess::from_document(document);
  EXPECT_EQ(answer(document, "aa", mali), "exact 1");

  note_device_version(mali, "r38");
  EXPECT_EQ(answer(document, "aa", mali), "stale (driver changed) 1");
  EXPECT_TRUE(loaded_before.find(mali, "k").driver_changed);
  const Json upgraded = document_of({tuned(2, "aa", Mode::kRapid, "2026", mali)});
  EXPECT_EQ(answer(merged(document, upgraded), "aa", mali), "exact 2");
}

TEST(Cluster, AThreadGetsTheWinnerOfItsOwnCores) {
  const DeviceId cpu{"cpu", "Arm", "0x41", "NEON", 1};
  const int mine = *allowed_cores().begin();
  const auto on = [&](size_t mark, const char* size, int core) {
    Update update = tuned(1, "aa", Mode::kNormal, "2026",
                          on_cluster(cpu, core < 0 ? "" : fmt::format("{} cores {}", size, core)));
    update.entry = Entry{.config = {std::to_string(mark)}};
    return update;
  };
  const auto winner = [&](const std::vector<Update>& updates) {
    const Database database = LookupAccess::from_document(document_of(updates));
    const Answer found = database.find(cpu, "k");
    return found ? found.config->variant : "miss";
  };
  std::jthread([&] {
    pin_to({mine});
    EXPECT_EQ(winner({on(1, "big", mine), on(2, "little", mine + 1), on(3, "", -1)}), "1");
    EXPECT_EQ(winner({on(1, "big", mine + 1), on(2, "little", mine), on(3, "", -1)}), "2");
    EXPECT_EQ(winner({on(1, "big", mine + 1), on(3, "", -1)}), "3");
    EXPECT_EQ(winner({on(1, "big", mine + 1)}), "miss");
  }).join();
}

// Large enough that an update stays in the journal.
std::string with_journal() {
  Json document = empty_document();
  document["padding"] = std::string(300000, 'x');
  std::string path = written("db.json", pretty_json(document));
  chmod(path.c_str(), 0640);
  save_update(path, tuned(1));
  return path;
}

TEST(Journal, GoesWithACopyOfItsDatabase) {
  const std::string path = with_journal();
  const std::string copy = written("copy.json", contents_of(path));
  EXPECT_EQ(answer(load_document(copy)), "miss");
  fs::copy(path + ".journal", copy + ".journal");
  save_update(copy, tuned(2, "aa", Mode::kNormal, "2026", gpu("Other")));
  EXPECT_EQ(answer(load_document(copy)), "exact 1");
  EXPECT_EQ(answer(load_document(copy), "", gpu("Other")), "exact 2");
  EXPECT_FALSE(fs::exists(copy + ".orphan-1"));
}

TEST(Journal, IsSetAsideWhenItsDatabaseIsReplaced) {
  const std::string path = with_journal();
  written("db.json", pretty_json(empty_document()));
  std::string warnings;
  EXPECT_EQ(answer(load_with_warnings(path, [&](const std::string& text) { warnings += text; })),
            "miss");
  EXPECT_THAT(warnings, ::testing::HasSubstr("db.json.journal is not applied"));
  save_update(path, tuned(2, "aa", Mode::kNormal, "2026", gpu("Other")));
  EXPECT_EQ(answer(load_document(path)), "miss");
  EXPECT_EQ(answer(load_document(path), "", gpu("Other")), "exact 2");
  EXPECT_EQ(answer(load_document(path + ".orphan-1")), "exact 1");
}

TEST(Journal, ThatWasFoldedInIsNoOrphan) {
  const std::string path = with_journal();
  const std::string journal = contents_of(path + ".journal");
  settle_database(path);
  written("db.json.journal", journal);
  settle_database(path);
  EXPECT_EQ(answer(load_document(path)), "exact 1");
  EXPECT_FALSE(fs::exists(path + ".orphan-1"));
}

TEST(Saving, KeepsTheOwnerAndMode) {
  const auto access_of = [](const std::string& file) {
    struct stat info {};
    EXPECT_EQ(stat(file.c_str(), &info), 0);
    return std::tuple(info.st_uid, info.st_gid, info.st_mode);
  };
  const std::string path = with_journal();
  EXPECT_EQ(access_of(path + ".journal"), access_of(path));
  // Only root can; any other user still has the mode checked.
  std::ignore = chown(path.c_str(), 1234, 5678);
  const auto before = access_of(path);
  settle_database(path);
  EXPECT_EQ(access_of(path), before);
}

TEST(Saving, ClearsOnlyItsOwnAbandonedTemporaryFiles) {
  // Above the largest process id that Linux allows.
  const std::string dead = written("db.json.5000000.tmp", "{");
  const std::string old = written("db.json.1.tmp", "{");
  fs::last_write_time(old, fs::last_write_time(old) - std::chrono::hours(1));
  const std::vector spared{written("other.json.5000000.tmp", ""), written("db.json.mine.tmp", "")};
  const std::string in_use = written(fmt::format("db.json.{}.tmp", getpid()), "");
  std::jthread([] { save_update(scratch("db.json"), tuned(1)); }).join();
  EXPECT_FALSE(fs::exists(dead));
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(fs::exists(in_use));
  for (const std::string& file : spared) EXPECT_TRUE(fs::exists(file)) << file;
}

}  // namespace
}  // namespace lwstune::testing
