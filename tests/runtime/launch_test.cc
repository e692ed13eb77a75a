// An application's launch is right or refused, whatever the database lacks or the build differs in.
#include "lwstune/launch.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cstring>

#include "backends/opencl/program_cache.h"
#include "formats/suite/suite.h"
#include "lwstune/c.h"
#include "runtime/database/document.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kSource = R"(
#ifndef WG
#define WG 8
#endif
#ifndef ROOM
#define ROOM 256
#endif
// It notes its local size.
kernel void k(global int* out) { out[0] = get_local_size(0) + 0 * (WG + ROOM); }
)";

class Launch : public ::testing::Test {
 protected:
  // Stores `winner` for N=32 of a case with these fields, as `tune` would.
  void tune(const char* fields, const LaunchConfig& winner, const std::string& source = kSource) {
    written("k.cl", source);
    Json item =
        Json::parse(R"({"source": "k.cl", "kernel": "k", "sizes": {"N": 32}, "global": ["N"],
                                "args": [{"type": "s32", "count": 1, "role": "out"}]})");
    item.update(Json::parse(fields));
    const CasePtr one =
        parse_suite(compact_json({{"cases", {item}}}), scratch("suite.json")).front();
    const Json family = one->rules()->family();
    Entry entry{.config = winner, .origin = {one->source_hash("opencl"), one->case_hash}};
    entry.recipe = one->rules()->recipe_of(winner, cl.device.limits);
    ASSERT_TRUE(entry.recipe);
    entry.family = family_key(family);
    apply_update(document,
                 to_json_with_family(Update{cl.device.id, one->config_id, entry}, family));
    load();
  }

  void load() { require(database.load(written("db.json", format_document(document)))); }

  Owned<cl_kernel> kernel(const std::string& options, const std::string& source = kSource) {
    Owned<cl_kernel> made = programs.create_kernel({source, options}, "k");
    set_argument(made.get(), 0, out.get());
    return made;
  }

  // Such as "exact 16" or "default 8", or the failure. Nothing may have run after a failure.
  std::string launch(cl_kernel built, int64_t n, size_t global, LaunchOptions options = {}) {
    out = cl.upload(std::vector<std::byte>(4));
    set_argument(built, 0, out.get());
    options.answer = &answer;
    const Status status = launch_tuned(database, cl.queue.get(), built,
                                       kernel_config_id("k", {{"N", n}}), {global}, options);
    EXPECT_EQ(status.ok(), noted() != 0) << status.message();
    return status.ok() ? fmt::format("{} {}", to_string(answer), noted()) : status.message();
  }

  int32_t noted() const {
    int32_t size = 0;
    std::memcpy(&size, cl.download(out.get()).data(), sizeof size);
    return size;
  }

  static LaunchConfig at(int64_t group) { return {"k", {{"WG", group}}, {{size_t(group), 1, 1}}}; }

  const ClFixture& cl = shared_cl();
  ProgramCache programs{cl.handle.get(), cl.device.handle};
  Owned<cl_mem> out = cl.upload(std::vector<std::byte>(4));
  Json document = empty_document();
  Database database;
  Answer answer;
};

constexpr const char* kGroupForEachRow =
    R"({"params": {"WG": [16, 8, 4]}, "global": ["N * WG"], "local": ["WG"]})";

TEST_F(Launch, AnUntunedSizeFollowsTheSuitesRuleForThatBuild) {
  tune(kGroupForEachRow, at(4));
  EXPECT_EQ(launch(kernel("-DWG=4").get(), 32, 128), "exact 4");
  EXPECT_TRUE(answer.source_checked);
  EXPECT_EQ(launch(kernel("-D WG=16").get(), 33, 528), "default 16");
  EXPECT_EQ(launch(kernel("-DWG=2").get(), 33, 66), "default 2");
  EXPECT_EQ(launch(kernel("").get(), 33, 264), "default 8");
  EXPECT_THAT(launch(kernel("").get(), 33, 100), HasSubstr("none that the suite allows"));
  EXPECT_EQ(launch(kernel("-DWG=(0x8u+8)").get(), 33, 528), "default 16");
  EXPECT_EQ(database.counts().misses, 5);
}

TEST_F(Launch, TheRuleHoldsOnAnotherDeviceAndFromC) {
  tune(kGroupForEachRow, at(4));
  document["devices"][0]["name"] = "another";
  load();
  lwstune_db* db = lwstune_open(scratch("db.json").c_str());
  const Owned<cl_kernel> built = kernel("");
  size_t global = 100;
  EXPECT_EQ(lwstune_launch(db, cl.queue.get(), built.get(), "k_N=32", 1, &global, 0, nullptr),
            LWSTUNE_ERROR);
  EXPECT_EQ(noted(), 0);
  global = 256;
  EXPECT_EQ(lwstune_launch(db, cl.queue.get(), built.get(), "k_N=32", 1, &global, 0, nullptr),
            LWSTUNE_MISS);
  EXPECT_EQ(noted(), 8);
  EXPECT_EQ(lwstune_launch(db, cl.queue.get(), built.get(), "k_M=32", 1, &global, 0, nullptr),
            LWSTUNE_ERROR);
  lwstune_close(db);
}

TEST_F(Launch, AWinnerIsNotUsedForABuildWithOtherParameters) {
  tune(kGroupForEachRow, at(4));
  EXPECT_EQ(launch(kernel("-DWG=16").get(), 32, 512), "default 16");
  EXPECT_EQ(launch(kernel("").get(), 32, 256), "default 8");
  const TunedKernel& tuned = *database.find_kernel(cl.device.id, "k_N=32");
  EXPECT_THAT(launch_stage(tuned, 0, cl.queue.get(), kernel("-DWG=16").get()).message(),
              HasSubstr("another WG"));
}

TEST_F(Launch, AMacroHasTheValueThatTheCompilerGaveIt) {
  tune(R"({"params": {"WG": [32]}, "local": ["WG"]})", at(32));
  const std::string source = kSource;
  EXPECT_EQ(launch(kernel("").get(), 32, 32), "default 8");
  EXPECT_EQ(launch(kernel("-DWG=32", "#ifndef WG\n#define WG 16\n#endif\n" + source).get(), 64, 64),
            "default 32");
  EXPECT_EQ(
      launch(kernel("-DBIG", "#ifdef BIG\n#define WG 32\n#else\n#define WG 4\n#endif\n" + source)
                 .get(),
             64, 64),
      "default 32");
  EXPECT_FALSE(launch_stage(*database.find_kernel(cl.device.id, "k_N=32"), 0, cl.queue.get(),
                            kernel("").get())
                   .ok());
}

TEST_F(Launch, MacrosOfTheOptionsAndDerivedOnesCountToo) {
  tune(R"({"options": "-DWG=32", "local": [32]})", {"k", {}, {{32, 1, 1}}});
  EXPECT_EQ(launch(kernel("-DWG=32").get(), 32, 32), "exact 32");
  EXPECT_THAT(launch(kernel("").get(), 32, 32), HasSubstr("other source or options"));
  tune(R"({"params": {"T": [8, 4]}, "define": {"WG": "T * 4"}, "local": ["WG"]})",
       {"k", {{"T", 8}}, {{32, 1, 1}}});
  EXPECT_EQ(launch(kernel("-DT=8 -DWG=32").get(), 32, 32), "exact 32");
  EXPECT_EQ(launch(kernel("-DWG=16").get(), 32, 32), "default 16");
  EXPECT_THAT(launch(kernel("-DT=4").get(), 64, 64), HasSubstr("none that the suite allows"));
}

TEST_F(Launch, AFlagIsFalseWhereItIsNotDefined) {
  const std::string source = std::string("#ifdef WIDE\n#endif") + kSource;
  tune(R"({"params": {"WIDE": [true, false]}, "local": ["32 if WIDE else 16"]})",
       {"k", {}, {{16, 1, 1}}, {{"WIDE", false}}}, source);
  EXPECT_EQ(launch(kernel("", source).get(), 32, 32), "exact 16");
  EXPECT_EQ(launch(kernel("", source).get(), 64, 64), "default 16");
  EXPECT_EQ(launch(kernel("-DWIDE", source).get(), 32, 32), "default 32");
  EXPECT_THAT(launch(kernel("-DWIDE=0", source).get(), 32, 32), HasSubstr("depends on WIDE"));
}

TEST_F(Launch, AParameterOfTheLaunchAloneFollowsFromTheGlobalSize) {
  const LaunchConfig winner{"k", {{"GROUP", 16}}, {{16, 1, 1}}};
  tune(R"({"params": {"GROUP": [16, 3]}, "local": ["GROUP"]})", winner);
  EXPECT_EQ(launch(kernel("").get(), 32, 32), "exact 16");
  EXPECT_EQ(launch(kernel("").get(), 33, 33), "default 3");
  tune(R"({"params": {"GROUP": [16, 8]}, "global": ["N * GROUP"], "local": ["GROUP"]})", winner);
  EXPECT_EQ(launch(kernel("").get(), 32, 256), "default 8");
}

TEST_F(Launch, ACaseThatHasBeenReplacedGivesNeitherEntryNorRule) {
  for (const char* size : {"32", "64"})
    tune(fmt::format(R"({{"sizes": {{"N": {}}}, "params": {{"WG": [4]}}, "local": [16]}})", size)
             .c_str(),
         {"k", {{"WG", 4}}, {{16, 1, 1}}});
  tune(R"({"params": {"WG": [8]}, "local": [2]})", {"k", {{"WG", 8}}, {{2, 1, 1}}});
  EXPECT_EQ(launch(kernel("-DWG=4").get(), 32, 32), "default 2");
  EXPECT_EQ(launch(kernel("-DWG=8").get(), 128, 128), "default 2");
}

TEST_F(Launch, AFreeLocalSizeKeepsToWhatTheSuiteSaysOfIt) {
  const LaunchConfig winner{"k", {}, {{4, 1, 1}}};
  tune("{}", winner);
  EXPECT_THAT(launch(kernel("").get(), 48, 48), StartsWith("default "));
  tune(R"({"constraints": "LWS_X <= 4"})", winner);
  EXPECT_EQ(launch(kernel("").get(), 48, 48), "default 4");
  tune(R"({"global": ["N * LWS_X"]})", winner);
  EXPECT_EQ(launch(kernel("").get(), 48, 96), "default 2");
  tune(
      R"({"args": [{"type": "s32", "count": 1, "role": "out"}, {"type": "s32", "count": "LWS_X", "role": "local"}]})",
      winner);
  EXPECT_THAT(launch(kernel("").get(), 48, 48), HasSubstr("arguments were set for one"));
}

TEST_F(Launch, NothingThatWasTunedIsUsedForOtherCode) {
  tune(kGroupForEachRow, at(4));
  const std::string source = kSource;
  std::string edited = source;
  edited.replace(edited.find("256"), 3, "128");
  const TunedKernel& tuned = *database.find_kernel(cl.device.id, "k_N=32");
  for (const auto& [options, text] : {std::pair("-DWG=4", edited),
                                      {"-DWG=4 -DROOM=2", source},
                                      {"-DWG=4", "#define ROOM 2\n" + source}}) {
    const Owned<cl_kernel> built = kernel(options, text);
    EXPECT_THAT(launch(built.get(), 32, 128), HasSubstr("other source"));
    EXPECT_TRUE(answer.source_changed);
    EXPECT_THAT(launch_stage(tuned, 0, cl.queue.get(), built.get()).message(),
                HasSubstr("other source"));
    EXPECT_EQ(noted(), 0);
  }
  // Each source has its own entry.
  tune(kGroupForEachRow, at(16), edited);
  EXPECT_EQ(launch(kernel("-DWG=16", edited).get(), 32, 512), "exact 16");
  EXPECT_EQ(launch(kernel("-DWG=4").get(), 32, 128), "exact 4");
}

TEST_F(Launch, TheSameCodeMayBePutTogetherInAnyWay) {
  tune(kGroupForEachRow, at(4));
  std::string with_crlf = "\xEF\xBB\xBF";
  for (const char c : std::string(kSource)) with_crlf += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(launch(kernel("-DWG=4 -DUNUSED", with_crlf).get(), 32, 128), "exact 4");
  const Owned<cl_kernel> among_others = kernel(
      "", fmt::format(
              "#define WG 4\n#define OWN 1\nvoid f() {{}}\n{}// more\nint g() {{ return OWN; }}",
              kSource));
  EXPECT_EQ(launch(among_others.get(), 32, 128), "default 4");
  EXPECT_TRUE(launch_stage(*database.find_kernel(cl.device.id, "k_N=32"), 0, cl.queue.get(),
                           among_others.get())
                  .ok());
  std::string hash;
  require(kernel_source_hash(scratch("k.cl"), "", {}, hash));
  EXPECT_EQ(launch(among_others.get(), 32, 128, {.source_hash = hash}), "exact 4");
  EXPECT_THAT(launch(among_others.get(), 32, 128, {.source_hash = "other"}),
              HasSubstr("other source"));
}

TEST_F(Launch, AnEditedHeaderIsOtherCode) {
  const std::string source = std::string("#include \"room.h\"") + kSource;
  written("room.h", "#define ROOM 256");
  tune(kGroupForEachRow, at(4), source);
  EXPECT_EQ(launch(kernel("-DWG=4 -I " + scratch(""), source).get(), 32, 128), "exact 4");
  written("other/room.h", "#define ROOM 2");
  EXPECT_THAT(launch(kernel("-DWG=4 -I " + scratch("other"), source).get(), 32, 128),
              HasSubstr("other source"));
}

TEST_F(Launch, WithoutAFamilyOnlyCodeThatCannotTellIsLeftToTheDriver) {
  tune(kGroupForEachRow, at(4));
  document.erase("families");
  load();
  EXPECT_EQ(launch(kernel("-DWG=4").get(), 32, 128), "exact 4");
  EXPECT_TRUE(answer.source_checked);
  EXPECT_THAT(launch(kernel("-DWG=4", std::string(kSource) + "void more() {}").get(), 32, 128),
              HasSubstr("lwstune tune"));
  EXPECT_THAT(launch(kernel("-DWG=4").get(), 33, 132), HasSubstr("lwstune tune"));
  EXPECT_EQ(launch(kernel("", "kernel void k(global int* out) { *out = 7; }").get(), 33, 132),
            "default 7");
}

TEST_F(Launch, AFamilyStandsOnceAndHoldsNoDataOrFolder) {
  constexpr const char* kCase = R"({{"sizes": {{"N": {}}}, "source": "{}", "options": "-I {} -w",
      "args": [{{"type": "s32", "count": "N", "role": "inout", "init": 31337}}, {{"type": "f32", "value": 27182}}]}})";
  for (const int n : {32, 64})
    tune(fmt::format(kCase, n, scratch("k.cl"), scratch("")).c_str(), {"k"});
  const std::string text = format_document(document);
  EXPECT_EQ(Json::parse(text)["families"].size(), 1);
  for (const std::string& secret : {std::string("31337"), std::string("27182"), scratch("")})
    EXPECT_THAT(text, Not(HasSubstr(secret)));
  document["devices"][0]["entries"].clear();
  EXPECT_FALSE(Json::parse(format_document(document)).contains("families"));
}

}  // namespace
}  // namespace lwstune::testing
