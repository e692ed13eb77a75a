// A selector's answers, held against the suite's own rules at each size.
#include "runtime/database/selector.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <cstring>

#include "backends/opencl/program_cache.h"
#include "formats/suite/suite.h"
#include "lwstune/c.h"
#include "lwstune/launch.h"
#include "runtime/database/document.h"
#include "runtime/database/lookup_access.h"
#include "tests/support/allocations.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;

constexpr const char* kSource =
    "kernel void k(global int* out) { out[0] = 1000 * V + get_local_size(0); }";

class Selecting : public ::testing::Test {
 protected:
  // A selector that always prefers the earlier of `choices`.
  void store(const char* fields, const std::vector<LaunchConfig>& choices,
             const std::string& source = kSource) {
    written("k.cl", source);
    Json item = Json::parse(R"({"source": "k.cl", "name": "k", "sizes": {"M": 32, "N": 32},
        "covers": {"M": [1, 5000], "N": [1, 5000]},
        "args": [{"type": "s32", "count": 1, "role": "out"}]})");
    item.update(Json::parse(fields));
    if (!item.contains("stages")) item["kernel"] = "k";
    one = parse_suite(compact_json({{"cases", {item}}}), scratch("suite.json")).front();
    Selector selector{*covers_of(*one), one->sizes, cl.device.limits};
    for (const LaunchConfig& choice : choices) {
      selector.network.output.emplace_back().front() =
          static_cast<int16_t>(selector.choices.size());
      selector.choices.push_back({choice});
    }
    selector.origin = {one->source_hash("opencl")};
    selector.family = family_key(one->rules()->family());
    apply_update(document,
                 selector_update(cl.device.id, one->rules()->family(), to_json(selector)));
    load();
  }

  void store_entry(const LaunchConfig& winner) {
    Entry entry{.config = winner, .origin = {one->source_hash("opencl"), one->case_hash}};
    entry.recipe = one->rules()->recipe_of(winner, cl.device.limits);
    entry.family = family_key(one->rules()->family());
    apply_update(document, to_json_with_family(Update{cl.device.id, one->config_id, entry},
                                               one->rules()->family()));
    load();
  }

  void load() { require(database.load(written("db.json", format_document(document)))); }

  std::string select(int64_t m, int64_t n, std::string_view hash = {}) {
    const Answer answer = database.select(cl.device.id, "k", {{"N", n}, {"M", m}}, launch, hash);
    EXPECT_EQ(launch.stage_count > 0, static_cast<bool>(answer));
    return to_string(answer) + (answer ? std::string(" ") + launch.options : "");
  }

  // The first of `choices` that the case at these sizes takes for a legal candidate.
  std::optional<Recipe> by_the_suite(const Params& sizes, const std::vector<LaunchConfig>& choices,
                                     const std::function<void(LaunchConfig&)>& complete) const {
    const DeviceLimits& limits = cl.device.limits;
    const CasePtr there = one->rules()->at(sizes, limits);
    for (LaunchConfig config : there ? choices : std::vector<LaunchConfig>()) {
      complete(config);
      std::optional<Recipe> recipe = there->rules()->recipe_of(config, limits);
      const auto is_legal = [&](const Recipe::Stage& stage) {
        return range_objection(make_range(stage.global, stage.local, false),
                               {static_cast<size_t>(limits.max_group_size), limits.max_item_sizes})
            .empty();
      };
      if (recipe && std::ranges::all_of(recipe->stages, is_legal)) return recipe;
    }
    return std::nullopt;
  }

  // `local` gives a fixed local size, as the suite's own rule should.
  void expect_as_the_suite(const char* fields, const std::vector<LaunchConfig>& choices,
                           const std::function<LocalSize(const Params&)>& local = {}) {
    store(fields, choices);
    SizeDraws draws(*covers_of(*one), {}, 0);
    std::vector<SizeValues> all = draws.awkward(std::array<int64_t, 2>{4, 48});
    while (all.size() < 200) all.push_back(draws.random().value_or(all[0]));
    std::set<std::string> seen;
    for (const SizeValues& values : all) {
      const Params sizes = draws.covers().named(values);
      const AnswerDetails found =
          LookupAccess::selected_for(database, cl.device.id, kernel_config_id("k", sizes), "");
      const std::optional<Recipe> expected =
          by_the_suite(sizes, choices, [&](LaunchConfig& config) {
            Params both = config.params;
            both.insert(sizes.begin(), sizes.end());
            if (local) config.lws = local(both);
          });
      ASSERT_EQ(found.recipe ? std::optional(*found.recipe) : std::nullopt, expected)
          << fields << sizes_text(sizes);
      seen.insert(found.answer ? to_string(*found.lasting_config) : "miss");
      const size_t before = allocation_count();
      database.select(cl.device.id, "k", {{"M", values[0]}, {"N", values[1]}}, launch);
      ASSERT_EQ(allocation_count(), before);
    }
    EXPECT_GT(seen.size(), 1) << fields;
  }

  const ClFixture& cl = shared_cl();
  Json document = empty_document();
  Database database;
  CasePtr one;
  KernelLaunch launch{};
};

const std::vector<LaunchConfig> kWidths{{"k", {{"V", 4}}}, {"k", {{"V", 1}}}};
constexpr const char* kVectors =
    R"({"params": {"V": [1, 4]}, "constraints": "N % V == 0", "global": "N / V * 8", "local": 8})";

TEST_F(Selecting, EveryLaunchIsWhatTheSuiteGivesAtThatSize) {
  expect_as_the_suite(kVectors, kWidths, [](const Params&) { return LocalSize{8, 1, 1}; });
  expect_as_the_suite(R"({"params": {"V": [1, 4]}, "global": ["N / V", "M"]})",
                      {{"k", {{"V", 4}}, LocalSize{4, 2, 1}}, {"k", {{"V", 1}}}});
  expect_as_the_suite(
      R"({"params": {"V": [1, 4]}, "global": ["N", "M"], "bounds_checked": true,
                          "constraints": ["LWS_X * V <= N", "M * N <= 2**20"]})",
      {{"k", {{"V", 4}}, LocalSize{48, 2, 1}}, {"k", {{"V", 1}}, LocalSize{2, 1, 1}}});
  expect_as_the_suite(
      R"({"params": {"V": [1, 4]}, "global": "N * V * M", "local": "N * V"})", kWidths,
      [](const Params& values) {
        return LocalSize{static_cast<size_t>(values.at("N") * values.at("V")), 1, 1};
      });
  expect_as_the_suite(
      R"({"params": {"V": [1, "N / 8", "M"], "W": {"range": [2, "N + 3", 2]}}, "global": "N"})",
      {{"k", {{"V", 4}, {"W", 2}}}, {"k", {{"V", 1}, {"W", 40}}}, {"k", {{"V", 1}, {"W", 2}}}});
}

TEST_F(Selecting, SoAreMacrosStagesAndCounts) {
  const auto choice = [](int64_t width, int64_t x, int64_t y, size_t group, ParamValues values) {
    return LaunchConfig{
        "k",
        {{"V", width}, {"stage2.lws_x", x}, {"stage2.lws_y", y}, {"stage3.lws_x", 0}},
        LocalSize{group, 1, 1},
        std::move(values)};
  };
  const char* fields = R"json({
      "params": {"V": [1, 4], "T": ["float", "int"], "F": [0.5, 2.0], "B": [false, true]},
      "define": {"N": "N", "PARTS": "ceil_div(N, V)", "STEP": "F * M", "NAME": "{T}_{M}_{PARTS} x"},
      "constraints": "T == 'float' or M > 99", "options": "-DX=1",
      "args": [{"type": "s32", "count": 1, "role": "out", "name": "out"},
               {"type": "f32", "count": "PARTS + M", "role": "scratch", "name": "partial"},
               {"type": "f32", "count": "LWS_X * V", "role": "local", "name": "shared"}],
      "stages": [{"kernel": "k", "global": "round_up(PARTS, LWS_X)"},
                 {"kernel": "second", "global": ["M", 2], "args": ["out"]},
                 {"kernel": "third", "global": "LWS_X * 2"}]})json";
  expect_as_the_suite(fields, {choice(4, 4, 2, 16, {{"T", "int"}, {"F", 2.0}, {"B", true}}),
                               choice(1, 0, 1, 3, {{"T", "float"}, {"F", 0.5}, {"B", false}})});
}

TEST_F(Selecting, ATunedSizeGetsItsEntryAndAnyOtherRequestMisses) {
  store(kVectors, kWidths);
  store_entry({"k", {{"V", 1}}, LocalSize{8, 1, 1}});
  EXPECT_EQ(select(32, 32), "exact -DV=1");
  EXPECT_EQ(select(33, 32), "selected -DV=4");
  EXPECT_EQ(lwstune_value_of(launch.params, "V", 0), 4);
  EXPECT_STREQ(launch.sources[0], "k.cl");
  EXPECT_EQ(select(1, 4999), "selected -DV=1");
  for (const int64_t outside : {INT64_MIN, int64_t{0}, int64_t{5001}, INT64_MAX})
    EXPECT_EQ(select(outside, 32), "default");
  EXPECT_EQ(select(33, 32, "another hash"), "default");
  EXPECT_FALSE(database.select(cl.device.id, "k", {{"N", 8}}, launch));
  EXPECT_FALSE(database.select(cl.device.id, "k", {{"N", 8}, {"N", 8}}, launch));
  EXPECT_FALSE(database.select({"opencl", "another"}, "k", {{"M", 8}, {"N", 8}}, launch));
  EXPECT_EQ(database.counts().selected, 2);

  DeviceId upgraded = cl.device.id;
  upgraded.driver += ".1";
  EXPECT_EQ(to_string(database.find(upgraded, "k_M=1_N=4")), "selected (driver changed)");
  apply_update(document, selector_update(upgraded, one->rules()->family(), removed_selector("")));
  load();
  EXPECT_FALSE(database.find(upgraded, "k_M=1_N=4"));
  const auto any = [](const LaunchConfig&) { return true; };
  EXPECT_EQ(to_string(database.find_usable(cl.device.id, "k_M=33_N=32", "", any)), "selected");
  EXPECT_FALSE(database.find_usable(cl.device.id, "k_M=6000_N=32", "", any));
}

TEST_F(Selecting, ItIsLaunchedFromCAndByTheOlderCallsOnlyAsItWasBuilt) {
  store(R"({"params": {"V": [1, 4]}, "global": "N"})",
        {{"k", {{"V", 4}}, LocalSize{4, 1, 1}}, {"k", {{"V", 1}}, LocalSize{1, 1, 1}}});
  ProgramCache programs{cl.handle.get(), cl.device.handle};
  const Owned<cl_mem> out = cl.upload(std::vector<std::byte>(4));
  const auto built = [&](const std::string& options) {
    Owned<cl_kernel> kernel = programs.create_kernel({kSource, options}, "k");
    set_argument(kernel.get(), 0, out.get());
    return kernel;
  };
  const auto noted = [&] {
    int32_t value = 0;
    std::memcpy(&value, cl.download(out.get()).data(), 4);
    return value;
  };
  const std::unique_ptr<lwstune_db, void (*)(lwstune_db*)> db(
      lwstune_open(scratch("db.json").c_str()), lwstune_close);
  const std::array<lwstune_value, 2> sizes{{{"M", 3}, {"N", 7}}};
  ASSERT_EQ(lwstune_select(db.get(), cl.device.handle, "k", sizes.data(), 2, nullptr, &launch),
            LWSTUNE_SELECTED);
  EXPECT_EQ(lwstune_enqueue(&launch, 0, cl.queue.get(), built("-DV=4").get(), nullptr),
            LWSTUNE_ERROR);
  EXPECT_THAT(lwstune_error(), HasSubstr("built with another V"));
  EXPECT_EQ(lwstune_enqueue(&launch, 0, cl.queue.get(), built(launch.options).get(), nullptr), 0);
  EXPECT_EQ(noted(), 1001);

  const size_t global = 40;
  EXPECT_EQ(lwstune_param(db.get(), cl.device.handle, "k_M=3_N=40", "V", 0), 4);
  EXPECT_EQ(lwstune_launch(db.get(), cl.queue.get(), built("-DV=4").get(), "k_M=3_N=40", 1, &global,
                           0, nullptr),
            LWSTUNE_SELECTED);
  EXPECT_EQ(noted(), 4004);
  EXPECT_EQ(lwstune_select(db.get(), cl.device.handle, "k", nullptr, 2, nullptr, &launch),
            LWSTUNE_ERROR);
  EXPECT_EQ(lwstune_enqueue(&launch, 0, cl.queue.get(), built("-DV=1").get(), nullptr),
            LWSTUNE_ERROR);
}

TEST_F(Selecting, OneThatWasEditedIsIgnored) {
  store(kVectors, kWidths);
  const Json original = document;
  const std::string family = "/families/" + family_key(one->rules()->family());
  for (const auto& [path, value] :
       std::map<std::string, Json>{{"/devices/0/selectors/k/choices/0/params/V", 8},
                                   {"/devices/0/selectors/k/covers/ranges/M/1", 9000},
                                   {"/devices/0/selectors/k", "text"},
                                   {family + "/variants/0/constraints", "1"}}) {
    document = original;
    document[Json::json_pointer(path)] = value;
    load();
    EXPECT_EQ(select(33, 32), "default") << path;
  }
}

TEST_F(Selecting, ItFollowsTheSourceAndTheFormThatWereTunedLast) {
  const LaunchConfig winner{"k", {{"V", 1}}, LocalSize{8, 1, 1}};
  store(kVectors, kWidths);
  store_entry(winner);
  const std::string first_hash = one->source_hash("opencl");
  const Json first = document;
  store(kVectors, {kWidths[1]}, std::string(kSource) + " kernel void more() {}");
  store_entry(winner);
  EXPECT_EQ(select(33, 32), "selected -DV=1");
  EXPECT_EQ(select(33, 32, first_hash), "selected -DV=4");
  EXPECT_EQ(merge_documents({first, document}), merge_documents({document, first}));

  // The suite has a new constraint, and its run was stopped before it had a selector.
  document = first;
  store(R"({"params": {"V": [1, 4]}, "constraints": "V < 4", "global": "N * 8", "local": 8})",
        {kWidths[1]});
  document["devices"][0]["selectors"] = first["devices"][0]["selectors"];
  store_entry(winner);
  EXPECT_EQ(select(33, 32), "default");
}

TEST(Draws, EverySizeMeetsTheConstraintsAndTheEndsAreReached) {
  const NameScope scope{"M", "N"};
  const Covers covers(Json::parse(R"({"M": [5, 9000], "N": [2, 7001]})"), {});
  for (const std::vector<std::string>& texts :
       std::vector<std::vector<std::string>>{{},
                                             {"N % 3 == 0", "N % 4 == 0", "M * N <= 2**20"},
                                             {"M == N"},
                                             {"(N & (N - 1)) == 0", "M > N"}}) {
    Conditions conditions;
    for (const std::string& text : texts) conditions.push_back(Expression(text, scope).tree());
    SizeDraws draws(covers, conditions, 1);
    std::vector<SizeValues> all = draws.awkward(std::array<int64_t, 1>{32});
    if (texts.empty()) {
      EXPECT_THAT(all, ::testing::IsSupersetOf(std::vector<SizeValues>{
                           {5, 2}, {5, 7001}, {9000, 2}, {9000, 7001}, {31, 63}, {33, 65}}));
    }
    for (int i = 0; i < 100; ++i) {
      if (const std::optional<SizeValues> sizes = draws.random()) all.push_back(*sizes);
    }
    EXPECT_GT(std::set(all.begin(), all.end()).size(), 50) << texts.size();
    for (const SizeValues& sizes : all) {
      EXPECT_TRUE(covers.contains(sizes));
      for (const Tree& condition : conditions) EXPECT_NE(evaluate_tree(*condition, sizes), 0);
    }
  }
}

}  // namespace
}  // namespace lwstune::testing
