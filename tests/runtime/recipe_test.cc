// A winner's recipe in the database, and an application's use of it.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cstring>

#include "backends/opencl/program_cache.h"
#include "base/text.h"
#include "lwstune/c.h"
#include "lwstune/launch.h"
#include "runtime/database/lookup_access.h"
#include "runtime/database/store.h"
#include "runtime/database/stored_recipe.h"
#include "tests/support/allocations.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr const char* kId = "sum_N=60";

DeviceId gpu() { return {"opencl", "GPU", "Vendor", "3.0", 8}; }

Entry two_stages() {
  return {.config = {"tree",
                     {{"V", 4}},
                     {{16, 1, 1}},
                     {{"FAST", true}, {"OFF", false}, {"S", 2.0}, {"T", std::string("float4")}}},
          .origin = {"aa", "cc"},
          .date = "2026",
          .recipe = Recipe{{"a.cl", "b.cl"},
                           "-DN=60 -DT=float4",
                           {{"first", {64}, {{16, 1, 1}}}, {"second", {4, 6}, {{2, 3, 1}}}},
                           {{"partial", 4}},
                           {{"FAST", 0}, {"OFF", 1}, {"S", 1}, {"T", 2}},
                           kId}};
}

Json document_with(const Entry& entry, const DeviceId& device = gpu()) {
  Json document = empty_document();
  apply_update(document, to_json(Update{device, kId, entry}));
  return document;
}

Json& entry_in(Json& document) { return document["devices"][0]["entries"][kId]; }

bool gives_kernel(const Json& document, const char* id = kId) {
  return LookupAccess::from_document(document).find_kernel(gpu(), id) != nullptr;
}

TEST(Recipe, AnApplicationGetsAllOfItWithoutAnAllocation) {
  Database database;
  require(database.load(written("db.json", pretty_json(document_with(two_stages())))));
  const DeviceId device = gpu();
  const size_t before = allocation_count();
  const TunedKernel* tuned = database.find_kernel(device, kId, "aa");
  EXPECT_EQ(allocation_count(), before);
  ASSERT_NE(tuned, nullptr);
  EXPECT_EQ(tuned->variant(), "tree");
  EXPECT_THAT(tuned->sources(), ElementsAre("a.cl", "b.cl"));
  EXPECT_EQ(tuned->build_options(), "-DN=60 -DT=float4");
  EXPECT_THAT(tuned->params(), ElementsAre(Pair("FAST", "true"), Pair("OFF", "false"),
                                           Pair("S", "2.0"), Pair("T", "float4"), Pair("V", "4")));
  EXPECT_THAT(tuned->counts(), ElementsAre(Pair("partial", 4)));
  ASSERT_EQ(tuned->stage_count(), 2);
  EXPECT_EQ(tuned->kernel_name(1), "second");
  EXPECT_THAT(tuned->global_size(1), ElementsAre(4, 6));
  EXPECT_EQ(tuned->local_size(1), (LocalSize{2, 3, 1}));
  EXPECT_EQ(tuned->kernel_name(2), "");
}

TEST(Recipe, ItsChecksumIsThatOfStoredFiles) {
  Json document = document_with(two_stages());
  EXPECT_EQ(entry_in(document)["recipe"]["checksum"], "939b605471596dcd");
}

TEST(Recipe, ServesANewDriverButNoOtherSourceOrCase) {
  Json document = document_with(two_stages());
  const Database database = LookupAccess::from_document(document);
  DeviceId upgraded = gpu();
  upgraded.driver = "4.0";
  Answer answer;
  EXPECT_NE(database.find_kernel(upgraded, kId, "aa", &answer), nullptr);
  EXPECT_TRUE(answer.driver_changed);
  EXPECT_EQ(database.find_kernel(gpu(), kId, "bb", &answer), nullptr);
  EXPECT_TRUE(answer.source_changed);
  EXPECT_EQ(database.find_kernel(gpu(), "sum_N=61"), nullptr);
  document["devices"][0]["entries"]["sum_N=30"] = entry_in(document);
  EXPECT_FALSE(gives_kernel(document, "sum_N=30"));
}

TEST(Recipe, OneThatIsNotItsWinnersIsIgnored) {
  const std::vector<std::pair<const char*, Json>> edits{{"/variant", "flat"},
                                                        {"/params/V", 8},
                                                        {"/lws/0", 32},
                                                        {"/lws", nullptr},
                                                        {"/source_hash", "bb"},
                                                        {"/case_hash", "dd"},
                                                        {"/recipe/options", "-w"},
                                                        {"/recipe/stages/1/global/0", 400},
                                                        {"/recipe/counts/partial", 1},
                                                        {"/params/S", "2.0"},
                                                        {"/recipe/sources/0", "c.cl"},
                                                        {"/recipe/stages/0/local", nullptr}};
  for (const auto& [pointer, value] : edits) {
    Json document = document_with(two_stages());
    entry_in(document)[Json::json_pointer(pointer)] = value;
    EXPECT_FALSE(gives_kernel(document)) << pointer;
    // Its names and flags alone might give other options than were tuned.
    EXPECT_FALSE(LookupAccess::from_document(document).find(gpu(), kId)) << pointer;
  }
}

TEST(Recipe, ANewWinnerDoesNotInheritIt) {
  Json document = document_with(two_stages());
  apply_update(document, to_json(Update{gpu(), kId, Entry{.config = {"k"}}, {}, true}));
  EXPECT_FALSE(entry_in(document).contains("recipe"));
}

TEST(Recipe, AMergeKeepsEachSourcesAndPrefersTheCopyThatHasOne) {
  Entry bare = two_stages();
  bare.recipe.reset();
  Entry other = two_stages();
  other.origin.source_hash = "bb";
  other.recipe->options = "-DOTHER";
  std::vector<Json> documents{document_with(bare), document_with(two_stages()),
                              document_with(other)};
  const Json merged = merge_documents(documents);
  std::ranges::reverse(documents);
  EXPECT_EQ(merge_documents(documents), merged);
  const Database database = LookupAccess::from_document(merged);
  for (const Entry& entry : {two_stages(), other}) {
    const TunedKernel* tuned = database.find_kernel(gpu(), kId, entry.origin.source_hash);
    ASSERT_NE(tuned, nullptr);
    EXPECT_EQ(tuned->build_options(), entry.recipe.value_or(Recipe{}).options);
  }
}

TEST(Recipe, ADamagedOneIsRightOrAbsent) {
  Json document = document_with(two_stages());
  const std::string text = compact_json(entry_in(document)["recipe"]);
  Random random(1);
  int absent = 0;
  for (int i = 0; i < 3000; ++i) {
    entry_in(document)["recipe"] = Json::parse(mutated(text, random), nullptr, false);
    const std::optional<Recipe> recipe = entry_from(entry_in(document)).value_or(Entry{}).recipe;
    EXPECT_TRUE(!recipe || recipe == two_stages().recipe);
    EXPECT_EQ(gives_kernel(document), recipe.has_value());
    absent += recipe ? 0 : 1;
  }
  EXPECT_GT(absent, 1000);
}

// Its kernels write down the sizes that they were launched with.
class Application : public ::testing::Test {
 protected:
  ~Application() override { lwstune_close(db); }

  void store(const Json& document) {
    const std::string path = written("db.json", pretty_json(document));
    lwstune_close(std::exchange(db, lwstune_open(path.c_str())));
    require(database.load(path));
  }

  Owned<cl_kernel> kernel(const char* name) const {
    static auto* const programs = new ProgramCache(cl.handle.get(), cl.device.handle);
    Owned<cl_kernel> made = programs->create_kernel({R"(
        #define NOTE(name) kernel void name(global int4* out) { \
          *out = (int4)(get_global_size(0), get_global_size(1), get_local_size(0), get_local_size(1)); }
        NOTE(first) NOTE(second) NOTE(third))",
                                                     ""},
                                                    name);
    set_argument(made.get(), 0, out.get());
    return made;
  }

  std::array<int32_t, 4> sizes() const {
    std::array<int32_t, 4> noted{};
    std::memcpy(noted.data(), cl.download(out.get()).data(), sizeof noted);
    return noted;
  }

  const ClFixture& cl = shared_cl();
  Owned<cl_mem> out = cl.upload(std::vector<std::byte>(16));
  Database database;
  lwstune_db* db = nullptr;
  const lwstune_kernel* tuned = nullptr;
};

TEST_F(Application, CReadsTheWinnerAndLaunchesEachStage) {
  store(document_with(two_stages(), cl.device.id));
  ASSERT_EQ(lwstune_find_kernel(db, cl.device.handle, kId, "aa", &tuned), LWSTUNE_EXACT);
  EXPECT_STREQ(lwstune_kernel_variant(tuned), "tree");
  EXPECT_STREQ(lwstune_kernel_source(tuned, 1), "b.cl");
  EXPECT_EQ(lwstune_kernel_source(tuned, 2), nullptr);
  EXPECT_STREQ(lwstune_kernel_options(tuned), "-DN=60 -DT=float4");
  EXPECT_STREQ(lwstune_kernel_param(tuned, "T"), "float4");
  EXPECT_EQ(lwstune_kernel_param(tuned, "U"), nullptr);
  EXPECT_EQ(lwstune_kernel_count(tuned, "partial", -1), 4);
  EXPECT_EQ(lwstune_kernel_count(tuned, "x", -1), -1);
  cl_uint dimensions = 0;
  LocalSize global{};
  LocalSize local{};
  EXPECT_STREQ(lwstune_kernel_stage(tuned, 1, &dimensions, global.data(), local.data()), "second");
  EXPECT_EQ(std::tie(dimensions, global, local),
            std::tuple(2U, LocalSize{4, 6, 1}, LocalSize{2, 3, 1}));
  EXPECT_EQ(lwstune_kernel_stage(tuned, 2, nullptr, nullptr, nullptr), nullptr);

  EXPECT_EQ(lwstune_launch_stage(tuned, 0, cl.queue.get(), kernel("first").get(), nullptr), 0);
  EXPECT_THAT(sizes(), ElementsAre(64, 1, 16, 1));
  EXPECT_EQ(lwstune_launch_stage(tuned, 1, cl.queue.get(), kernel("second").get(), nullptr), 0);
  EXPECT_THAT(sizes(), ElementsAre(4, 6, 2, 3));
}

TEST_F(Application, NothingIsEnqueuedForAnotherKernelOrAnIllegalSize) {
  Entry entry = two_stages();
  entry.recipe->stages[0] = {"first", {1 << 20}, {{1 << 20, 1, 1}}};
  store(document_with(entry, cl.device.id));
  const TunedKernel& found = *database.find_kernel(cl.device.id, kId);
  const Owned<cl_kernel> first = kernel("first");
  EXPECT_EQ(launch_stage(found, 0, cl.queue.get(), first.get()).code(), StatusCode::kIllegalLaunch);
  EXPECT_EQ(launch_stage(found, 1, cl.queue.get(), first.get()).message(),
            "stage 1 runs the kernel second, not first");
  EXPECT_THAT(launch_stage(found, 2, cl.queue.get(), first.get()).message(),
              HasSubstr("no stage 2"));
  EXPECT_EQ(lwstune_launch_stage(nullptr, 0, cl.queue.get(), first.get(), nullptr), LWSTUNE_ERROR);
  EXPECT_THAT(sizes(), ElementsAre(0, 0, 0, 0));
}

TEST_F(Application, LaunchTunedGivesEachKernelItsOwnStagesLocalSize) {
  store(document_with(two_stages(), cl.device.id));
  Answer answer;
  require(launch_tuned(database, cl.queue.get(), kernel("second").get(), kId, {16, 6},
                       {.answer = &answer}));
  EXPECT_TRUE(answer);
  EXPECT_THAT(sizes(), ElementsAre(16, 6, 2, 3));
  require(launch_tuned(database, cl.queue.get(), kernel("third").get(), kId, {64},
                       {.answer = &answer}));
  EXPECT_FALSE(answer);
}

TEST_F(Application, TheShortCallsGiveValues) {
  Json document = document_with(two_stages(), cl.device.id);
  std::array<char, 64> options{};
  const auto look_up = [&] {
    store(document);
    return lwstune_lookup(db, cl.device.handle, kId, nullptr, nullptr, options.data(), 64);
  };
  const auto param = [&](const char* name) {
    return lwstune_param(db, cl.device.handle, kId, name, -1);
  };
  EXPECT_EQ(look_up(), LWSTUNE_EXACT);
  EXPECT_STREQ(options.data(), "-DN=60 -DT=float4");
  EXPECT_THAT((std::array{param("FAST"), param("OFF"), param("T"), param("V")}),
              ElementsAre(1, 0, -1, 4));
  const LaunchConfig& config = *database.find(cl.device.id, kId).config;
  EXPECT_EQ(build_options(config), "-DN=60 -DT=float4");
  EXPECT_EQ(to_string(config), "tree FAST=true OFF=false S=2.0 T=float4 V=4 lws=16");
  EXPECT_EQ(config.params.at("T"), 2);
  EXPECT_EQ(build_options(two_stages().config), "-DFAST=1 -DS=2.0 -DT=float4 -DV=4");
  entry_in(document).erase("recipe");
  EXPECT_EQ(look_up(), LWSTUNE_MISS);
  EXPECT_STREQ(options.data(), "");
  EXPECT_EQ(param("T"), -1);

  entry_in(document)["params"] = {{"T", 8}};
  EXPECT_EQ(look_up(), LWSTUNE_EXACT);
  EXPECT_STREQ(options.data(), "-DT=8");
  EXPECT_EQ(lwstune_find_kernel(db, cl.device.handle, kId, nullptr, &tuned), LWSTUNE_MISS);
  EXPECT_EQ(tuned, nullptr);
  EXPECT_EQ(lwstune_kernel_options(tuned), nullptr);
}

TEST_F(Application, AVariantThatIsNamedAfterItsKernelIsNoPlainKernel) {
  Entry entry{.config = {"first", {{"V", 4}}, {{16, 1, 1}}}, .origin = {"", "cc"}};
  for (const bool is_derived : {false, true}) {
    entry.recipe =
        Recipe{{"a.cl"}, "-DN=60 -DV=4", {{"first", {64}, {{16, 1, 1}}}}, {}, {}, kId, is_derived};
    store(document_with(entry, cl.device.id));
    std::array<char, 64> options{};
    lwstune_lookup(db, cl.device.handle, kId, nullptr, nullptr, options.data(), options.size());
    EXPECT_STREQ(options.data(), is_derived ? "-DN=60 -DV=4" : "-DV=4");
    const size_t global = 64;
    EXPECT_EQ(
        lwstune_launch(db, cl.queue.get(), kernel("third").get(), kId, 1, &global, 0, nullptr),
        is_derived ? LWSTUNE_MISS : LWSTUNE_EXACT);
  }
}

TEST(SourcesHash, CoversEachSourceAndItsHeadersInCAndCpp) {
  const std::vector<std::string> paths{written("a/a.cl", "int a;"),
                                       written("b/b.cl", "#include \"h.h\"")};
  const auto hash_of = [](const std::vector<std::string>& sources) {
    std::string hash;
    require(kernel_sources_hash(sources, "-w", {}, hash));
    return hash;
  };
  std::string alone;
  require(kernel_source_hash(paths[0], "-w", {}, alone));
  EXPECT_EQ(hash_of({paths[0]}), alone);
  std::set<std::string> hashes{alone, hash_of(paths), hash_of({paths[1], paths[0]})};
  for (const char* header : {"b/h.h", "a/h.h"}) {
    written(header, "int h;");
    hashes.insert(hash_of(paths));
  }
  EXPECT_EQ(hashes.size(), 5);

  std::array<char, 64> hash{};
  const std::array<const char*, 3> list{paths[0].c_str(), paths[1].c_str(), nullptr};
  EXPECT_EQ(lwstune_source_hash(list.data(), "-w", nullptr, hash.data(), hash.size()), 0);
  EXPECT_EQ(hash.data(), hash_of(paths));
  EXPECT_EQ(lwstune_source_hash(list.data(), "-w", nullptr, hash.data(), 16), LWSTUNE_ERROR);
  EXPECT_EQ(lwstune_source_hash(nullptr, nullptr, nullptr, hash.data(), 64), LWSTUNE_ERROR);
}

}  // namespace
}  // namespace lwstune::testing
