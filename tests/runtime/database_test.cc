#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "base/files.h"
#include "formats/acl/acl_file.h"
#include "lwstune/lookup.h"
#include "runtime/database/store.h"
#include "tests/support/allocations.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;

DeviceId gpu(const std::string& driver = "1") { return {"opencl", "GPU", "Vendor", driver, 8}; }

Update update(const std::string& id, size_t lws = 64, const DeviceId& device = gpu()) {
  return {device, id,
          Entry{.config = {"direct", {{"vec", 16}}, LocalSize{lws, 1, 1}},
                .origin = {"aa"},
                .time_ns = 5,
                .mode = Mode::kNormal,
                .date = "2026-01-01"}};
}

Json document_of(const std::vector<Update>& updates) {
  Json document = empty_document();
  for (const Update& one : updates) apply_update(document, to_json(one));
  return document;
}

Database database_of(const Json& document) {
  Database database;
  require(database.load(written("lookup.json", pretty_json(document))));
  return database;
}

Json entries_in(const std::string& path) { return load_document(path)["devices"][0]["entries"]; }

std::string large_database(int entries) {
  std::vector<Update> updates;
  updates.reserve(entries);
  for (int i = 0; i < entries; ++i) updates.push_back(update("old_" + std::to_string(i)));
  return written("large.json", pretty_json(document_of(updates)));
}

TEST(Store, ReadsVersionOneAsItWasReleased) {
  Database database;
  require(database.load("tests/data/database_v1.json"));
  const DeviceId device{"opencl", "NVIDIA H100 80GB HBM3", "NVIDIA Corporation", "580.178.04", 132};
  const Answer answer = database.find(device, "flatten_qasymm8_7_7_512_25088_1");
  ASSERT_TRUE(answer);
  EXPECT_EQ(to_string(*answer.config), "direct items=1 vec=16 lws=256");
  EXPECT_EQ(load_document("tests/data/database_v1.json")["devices"],
            Json::parse(contents_of("tests/data/database_v1.json"))["devices"]);
}

TEST(Store, KeepsUnknownFieldsAndOldDrivers) {
  Json document = document_of({update("a")});
  document["owner"] = "lab";
  document["devices"][0]["rack"] = 4;
  document["devices"][0]["entries"]["a"]["note"] = "checked";
  const std::string path = written("db.json", "\xEF\xBB\xBF// by hand\r\n" + pretty_json(document));
  save_update(path, update("a", 128));
  save_update(path, update("a", 32, gpu("2")));
  const Json saved = Json::parse(contents_of(path));
  EXPECT_EQ(saved["owner"], "lab");
  EXPECT_EQ(saved["devices"][0]["rack"], 4);
  EXPECT_EQ(saved["devices"][0]["entries"]["a"]["note"], "checked");
  EXPECT_EQ(saved["devices"][0]["entries"]["a"]["lws"][0], 128);
  EXPECT_EQ(saved["devices"][1]["entries"]["a"]["lws"][0], 32);
}

TEST(Store, RefusesWhatItCannotReadAndLeavesItAlone) {
  const std::string whole = pretty_json(document_of({update("a")}));
  for (const auto& [text, reason] : std::map<std::string, std::string>{
           {whole.substr(0, whole.size() / 2), "valid JSON"},
           {R"({"cases": []})", "not an lwstune database"},
           {R"({"format": "lwstune-db", "version": 3, "devices": []})", "newer"},
           {R"({"format": "lwstune-db", "version": 1, "devices": [{}]})", "device 1"},
           {R"({"format": "lwstune-db", "version": 1, "version": 1})", "twice"},
           {std::string(100000, '['), "nested"}}) {
    const std::string path = written("db.json", text);
    EXPECT_THAT(error_of([&] { open_for_writing(path); }),
                ::testing::AllOf(HasSubstr(path), HasSubstr(reason)));
    EXPECT_THAT(error_of([&] { rewrite_database(path); }), HasSubstr(reason));
    EXPECT_EQ(contents_of(path), text);
  }
}

TEST(Store, EightWritersKeepTheUnion) {
  for (const int old : {0, 1000}) {
    const std::string path = large_database(old);
    std::vector<std::jthread> writers;
    writers.reserve(8);
    for (int writer = 0; writer < 8; ++writer) {
      writers.emplace_back([&path, writer] {
        for (int i = 0; i < 10; ++i)
          save_update(path, update(fmt::format("case_{}_{}", writer, i)));
        settle_database(path);
      });
    }
    writers.clear();
    EXPECT_EQ(Json::parse(contents_of(path))["devices"][0]["entries"].size(), old + 80);
    EXPECT_FALSE(std::filesystem::exists(path + ".journal"));
  }
}

TEST(Store, WritesInProportionToTheEntries) {
  const std::string path = large_database(1000);
  int64_t rewritten = 0;
  for (int64_t i = 0, size = file_size(path); i < 1000; ++i) {
    save_update(path, update("new_" + std::to_string(i)));
    if (std::exchange(size, file_size(path)) != file_size(path)) rewritten += size;
  }
  EXPECT_LT(rewritten, 5 * file_size(path));
  EXPECT_EQ(entries_in(path).size(), 2000);
}

TEST(Store, SurvivesAWriterKilledInTheMiddleOfALine) {
  const std::string path = large_database(1000);
  save_update(path, update("before"));
  std::ofstream(path + ".journal", std::ios::app) << R"({"config_id": "to)";
  save_update(path, update("after"));
  EXPECT_EQ(entries_in(path).size(), 1002);
}

TEST(Store, AFullDiskLeavesTheOldFile) {
  const std::string path = large_database(20);
  const std::string before = contents_of(path);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{before.size() / 2, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const std::string error = error_of([&] { save_update(path, update("new")); });
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_THAT(error, HasSubstr("cannot write"));
  EXPECT_EQ(contents_of(path), before);
  EXPECT_TRUE(entries_in(path).contains("new"));
}

TEST(Store, WritesThroughALink) {
  const std::string path = large_database(1);
  std::filesystem::create_symlink("large.json", scratch("link.json"));
  save_update(scratch("link.json"), update("new"));
  EXPECT_TRUE(std::filesystem::is_symlink(scratch("link.json")));
  EXPECT_EQ(entries_in(path).size(), 2);
}

TEST(Merge, GivesTheSameBytesInAnyOrderAndPrefersTheBetterFounded) {
  const auto entry = [](size_t lws, bool finished, Mode mode, const char* date) {
    Json document = document_of({update("a", lws), update(std::to_string(lws), 8, gpu(date))});
    for (Json& record : document["devices"]) {
      if (record["entries"].contains("a"))
        record["entries"]["a"].update(
            {{"finished", finished}, {"mode", mode_name(mode)}, {"date", date}});
    }
    document["note"] = lws;
    return document;
  };
  const std::vector<Json> worst_first{
      entry(1, false, Mode::kExhaustive, "2029"), entry(2, true, Mode::kRapid, "2028"),
      entry(3, true, Mode::kNormal, "2026"), entry(4, true, Mode::kNormal, "2027"),
      entry(5, true, Mode::kNormal, "2027")};
  for (size_t count = 2; count <= worst_first.size(); ++count) {
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::set<std::string> results;
    do {
      Json merged = empty_document();
      for (const size_t i : order)
        merged = merge_documents(std::vector<Json>{merged, worst_first[i]});
      results.insert(pretty_json(merged));
      EXPECT_EQ(find_record(merged, gpu())["entries"]["a"]["lws"][0], count);
    } while (std::ranges::next_permutation(order).found);
    EXPECT_EQ(results.size(), 1);
  }
}

TEST(Lookup, SaysWhatKindOfAnswerItGivesAndCountsThem) {
  const Database database =
      database_of(document_of({update("flip_weights_nchw_f16_64x64x3x3", 32),
                               update("flip_weights_nchw_f16_512x512x3x3", 128)}));
  const std::string id = "flip_weights_nchw_f16_64x64x3x3";
  const auto any = [](const LaunchConfig&) { return true; };
  EXPECT_EQ(to_string(database.find(gpu(), id, "aa")), "exact");
  EXPECT_EQ(to_string(database.find(gpu("2"), id, "aa")), "stale (driver changed)");
  EXPECT_EQ(to_string(database.find(gpu(), id, "bb")), "stale (source changed)");
  EXPECT_EQ(to_string(database.find(gpu("2"), id, "bb")), "stale (driver and source changed)");
  EXPECT_FALSE(database.find({"opencl", "Other", "Vendor", "1", 8}, id));
  EXPECT_FALSE(database.find(gpu(), "flip_weights_nchw_f16_384x512x3x3"));
  EXPECT_EQ(to_string(database.find_usable(gpu(), "flip_weights_nchw_bf16_384x512x3x3", "aa", any)),
            "nearest (flip_weights_nchw_f16_512x512x3x3)");
  EXPECT_FALSE(database.find_usable(gpu(), "flip_weights_nhwc_f16_64x64x3x3", "aa", any));
  EXPECT_FALSE(database.find_usable(gpu(), "flip_weights_nchw_f32_64x64x3x3", "aa", any));
  EXPECT_FALSE(database.find_usable(gpu(), id, "aa", [](const LaunchConfig&) { return false; }));
  const LookupCounts counts = database.counts();
  EXPECT_THAT((std::array{counts.exact, counts.stale, counts.nearest, counts.misses}),
              ::testing::ElementsAre(1, 3, 1, 5));
}

TEST(Lookup, BorrowsFromADistantCaseOnlyIfTuningPaidThere) {
  for (const int default_ns : {5, 8}) {
    Json document = document_of({update("flip_weights_nchw_f16_64x64x3x3")});
    document["devices"][0]["entries"].front()["default_time_ns"] = default_ns;
    const Database database = database_of(document);
    const auto borrows = [&](const char* id) {
      return database.find_usable(gpu(), id, "", [](const LaunchConfig&) { return true; }).match ==
             Match::kNearest;
    };
    EXPECT_TRUE(borrows("flip_weights_nchw_f16_96x128x3x3"));
    EXPECT_EQ(borrows("flip_weights_nchw_f16_999x7x5x5"), default_ns == 8);
    EXPECT_FALSE(borrows("flip_weights_nchw_f16_4096x4096x3x3"));
  }
}

TEST(Lookup, PassesOverEntriesThatAreNotWellFormed) {
  for (const char* lws :
       {"[0,1,1]", "[-4]", "[1,1,1,1]", "\"64\"", "[1.5]", "[]", "[18446744073709551615]"}) {
    Json document = document_of({update("a"), update("b")});
    document["devices"][0]["entries"]["a"]["lws"] = Json::parse(lws);
    const Database database = database_of(document);
    EXPECT_FALSE(database.find(gpu(), "a")) << lws;
    EXPECT_TRUE(database.find(gpu(), "b"));
  }
}

TEST(Lookup, HitsAllocateNothingOnAnyThread) {
  const std::string id = "an_id_that_is_too_long_for_a_small_string";
  const Database database = database_of(document_of({update(id), update(id, 32, gpu("0"))}));
  const DeviceId device = gpu();
  const size_t before = allocation_count();
  const Match match = database.find(device, id, "aa").match;
  EXPECT_EQ(allocation_count(), before);
  EXPECT_EQ(match, Match::kExact);

  std::vector<std::jthread> threads(80);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 500; ++i) database.find(device, id);
    });
  }
  threads.clear();
  EXPECT_EQ(database.counts().exact, 40001);
}

std::string round_trip(const std::string& text) {
  Json document = empty_document();
  import_acl_file(document, checked_text(text, "rows.csv"), "rows.csv");
  return export_acl_file(parse_document(pretty_json(document), "db"));
}

TEST(AclFile, EveryDialectRoundTrips) {
  for (const std::string& text :
       {contents_of("tests/data/acl_plain.csv"), contents_of("tests/data/acl_with_header.csv"),
        std::string("lws\nz_G76_MP10;0;0;0\na_G76_MP10;1;2;3\n"),
        std::string("gemm_1_2;4;1;1\n")}) {
    EXPECT_EQ(round_trip(text), text);
  }
  EXPECT_EQ(round_trip("\xEF\xBB\xBFlws wbsm;;;;\r\n\r\n\"a\"; 1;2.0;3;-1\r\n"),
            "lws wbsm\na;1;2;3;-1\n");
}

TEST(AclFile, TheFirstOfTwoRowsCountsAndNoneIsLookedUp) {
  Json document = document_of({update("other")});
  const ImportReport report = import_acl_file(document, "a;1;1;1\na;2;2;2\n", "rows.csv");
  EXPECT_THAT(report.warnings, ::testing::ElementsAre(HasSubstr("rows.csv: line 2")));
  EXPECT_EQ(export_acl_file(document), "a;1;1;1\n");
  EXPECT_FALSE(database_of(document).find(gpu(), "a"));
}

TEST(AclFile, NamesTheLineThatIsWrong) {
  for (const char* row : {"b;1;1", "b;1;1;1;1", "b;1;x;1", "b;-1;1;1", "=cmd();1;1;1"}) {
    EXPECT_THAT(error_of([&] { round_trip(fmt::format("a;1;1;1\n{}\n", row)); }),
                HasSubstr("rows.csv: line 2"))
        << row;
  }
}

// Any exception but the project's own Error fails these, and so does any sanitizer.
TEST(Property, ADamagedDatabaseIsRefusedOrRewrittenWhole) {
  Json original =
      document_of({update("a"),
                   update("b", 8, gpu("2")),
                   {gpu(), "c", {}, SearchProgress{.trials = {{{"x"}, {.ratio = 1}}}}}});
  import_acl_file(original, "a;1;2;3\n", "rows.csv");
  Random random(1);
  int accepted = 0;
  for (int i = 0; i < effort(2000); ++i) {
    const std::string text = mutated(compact_json(original), random);
    Json document;
    if (error_of([&] { document = parse_document(text, "db"); }) != "no error") continue;
    ++accepted;
    EXPECT_EQ(parse_document(pretty_json(document), "db"), document) << text;
    database_of(document).find_usable(gpu(), "z", "", [](const LaunchConfig&) { return true; });
    for (const Json& record : document["devices"]) {
      for (const Json& entry : record["entries"]) entry_from(entry);
      for (const Json& search : member(record, "searches")) progress_from(search);
    }
    error_of([&] { export_acl_file(document); });
    apply_update(document, to_json(update("a")));
    document = merge_documents(std::vector<Json>{document, original});
    EXPECT_TRUE(config_from(find_record(document, gpu())["entries"]["a"])) << text;
  }
  EXPECT_GT(accepted, effort(100));
}

TEST(Property, ADamagedTuningFileIsRefusedOrRoundTrips) {
  Random random(2);
  int accepted = 0;
  for (int i = 0; i < effort(2000); ++i) {
    const std::string text = mutated(contents_of("tests/data/acl_with_header.csv"), random);
    std::string exported;
    if (error_of([&] { exported = round_trip(text); }) != "no error") continue;
    ++accepted;
    EXPECT_EQ(round_trip(exported), exported) << text;
  }
  EXPECT_GT(accepted, effort(100));
}

}  // namespace
}  // namespace lwstune::testing
