#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <set>

#include "bench/suites/selection.h"
#include "lwstune/lookup.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"
#include "workloads/op/op_case.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> ids_of(const std::vector<CasePtr>& cases) {
  std::vector<std::string> ids;
  ids.reserve(cases.size());
  for (const CasePtr& one : cases) ids.push_back(one->config_id);
  return ids;
}

std::string suite_of(const std::string& cases) { return R"({"cases": [)" + cases + "]}"; }

std::string kernel_with(const std::string& more) {
  return R"({"source": "k.cl", "kernel": "k", "sizes": {"N": [64, 100], "M": 2}, "global": ["N"],)" +
         more + R"("args": [{"type": "f32", "count": "N * M", "role": "out"}]})";
}

TEST(Suite, TheBuiltInOnesExpandToTheirCases) {
  EXPECT_EQ(select_cases({{"large"}}).size(), 48);
  EXPECT_EQ(select_cases({{"networks", "networks"}}).size(), 324);
}

TEST(Suite, ReadsTheSameHoweverItWasTyped) {
  const std::string typed =
      "\xEF\xBB\xBF// mine\r\n{\"cases\": [ /* first */\r\n"
      R"({"op": " Im2Col", "shape": "1 x 3 X 8x8 ", "kernel": "3X3", "pad": "1, 1, 1, 1", "dtype": ["F32", "QASYMM8"],)"
      R"( "layout": "NHWC", "bias": "False", "zero_point": 4.0}]})";
  EXPECT_THAT(ids_of(parse_suite(typed, "s")),
              ElementsAre("im2col_nhwc_f32_1x3x8x8_k3x3_s1x1_p1x1x1x1_d1x1_b0_z0",
                          "im2col_nhwc_qasymm8_1x3x8x8_k3x3_s1x1_p1x1x1x1_d1x1_b0_z4"));
}

TEST(Suite, AFailureNamesTheFileTheCaseAndTheField) {
  const std::string file = scratch("my.json");
  written("k.cl", "kernel void k(global float* y) {}");
  for (
      const auto& [bad, field] : std::map<std::string, std::string>{
          {R"({"op": "flaten", "shape": "1x1x1x1"})", "op"},
          {R"({"op": "flatten"})", "shape"},
          {R"({"op": "flatten", "shape": "1x1x1x1", "groups": 2})", "groups"},
          {R"({"op": "flatten", "shape": "1x1x1x1", "dtype": ["f32", "f24"]})", "dtype"},
          {R"({"op": "flatten", "shape": "1x1x1x1", "dtype": []})", "dtype"},
          {R"({"op": "flatten", "shape": "1x0x1x1"})", "shape"},
          {R"({"op": "flatten", "shape": "1x-2x1x1"})", "shape"},
          {R"({"op": "flatten", "shape": "1x1x1"})", "shape"},
          {R"({"op": "flatten", "shape": [1, 2, 3, 4]})", "shape"},
          {R"({"op": "flatten", "shape": "4294967296x4294967296x1x1"})", "shape"},
          {R"({"op": "flatten", "shape": "99999999999999999999x1x1x1"})", "shape"},
          {R"({"op": "flatten", "shape": "2x2x2x2", "in_strides": "1,2"})", "in_strides"},
          {R"({"op": "flatten", "shape": "2x2x2x2", "out_strides": "4,1"})", "out_strides"},
          {R"({"op": "flatten", "shape": "2x2x2x2", "in_start": -1})", "in_start"},
          {R"({"op": "channel_shuffle", "shape": "1x6x1x1", "groups": [2, 4]})", "groups"},
          {R"({"op": "convert_fc_weights", "shape": "1x6x1x1", "outputs": 0})", "outputs"},
          {R"({"op": "im2col", "shape": "1x1x4x4", "kernel": "3x3", "dilation": "2x2"})", "kernel"},
          {R"({"op": "im2col", "shape": "1x1x4x4", "kernel": "3x3", "stride": "0x1"})", "stride"},
          {R"({"op": "im2col", "shape": "1x1x4x4", "kernel": "3x3", "dtype": "qasymm8", "zero_point": 256})",
           "zero_point"},
          {R"({"op": "im2col", "shape": "1x1x4x4", "kernel": "3x3", "dtype": "qs8", "bias": true})",
           "fraction_bits"},
          {kernel_with(R"("constraints": ["N % VEC == 0"],)"), "constraints"},
          {kernel_with(R"("params": {"N": [1]},)"), "params"},
          {kernel_with(R"("name": "../x",)"), "name"},
          {kernel_with(R"("define": ["K"],)"), "define"},
          {kernel_with(R"("tolerance": -1,)"), "tolerance"},
          {kernel_with(R"("globals": [1],)"), "globals"}}) {
    const std::string text = suite_of(R"({"op": "flatten", "shape": "1x1x1x1"},)" + bad);
    EXPECT_THAT(error_of([&] { parse_suite(text, file); }),
                AllOf(HasSubstr("my.json: case 2"), HasSubstr("field '" + field + "'")))
        << bad;
  }
}

TEST(Suite, RefusesToExpandPastTheLimit) {
  std::string values = "[1";
  for (int i = 2; i <= 1000; ++i) values += "," + std::to_string(i);
  const std::string text = suite_of(fmt::format(
      R"({{"op": "im2col", "in_start": {0}], "out_start": {0}], "zero_point": {0}]}})", values));
  EXPECT_THAT(error_of([&] { parse_suite(text, "s"); }), HasSubstr("limit of 100000"));
}

TEST(Suite, ShardsCoverEachCaseOnce) {
  std::multiset<std::string> sharded;
  for (int i = 1; i <= 5; ++i) {
    for (const CasePtr& one : select_cases({{"large"}, "f16|f32", fmt::format("{}/5", i)}))
      sharded.insert(one->config_id);
  }
  const std::vector<std::string> all = ids_of(select_cases({{"large"}, "f16|f32"}));
  EXPECT_EQ(all.size(), 32);
  EXPECT_EQ(sharded, std::multiset(all.begin(), all.end()));
  EXPECT_THAT(error_of([] { select_cases({{"large"}, "", "0/2"}); }), HasSubstr("--shard"));
  EXPECT_THAT(error_of([] { select_cases({{"large"}, "("}); }), HasSubstr("--filter"));
}

TEST(Suite, AnApplicationCanFormAKernelsIdAndHash) {
  const std::string source =
      written("k.cl", "#include \"lib.h\"\nkernel void k(global float* y) {}");
  written("inc/lib.h", "#  include <deep.h>\n");
  written("inc/deep.h", "#include \"lib.h\"\n");
  const auto load = [](const std::string& options) {
    return select_cases({{written(
        "s.json", suite_of(kernel_with(R"("include": "inc", "options": ")" + options + "\",")))}});
  };
  const std::vector<CasePtr> cases = load("-DA");
  EXPECT_THAT(ids_of(cases),
              ElementsAre("k_M=2_N=64", kernel_config_id("k", {{"N", 100}, {"M", 2}})));
  std::string hash;
  require(kernel_source_hash(source, "-DA", {scratch("inc")}, hash));
  EXPECT_EQ(cases[0]->source_hash("opencl"), hash);
  EXPECT_NE(load("-DB")[0]->source_hash("opencl"), hash);
  written("inc/deep.h", "#include \"lib.h\"\r\n");
  EXPECT_EQ(load("-DA")[0]->source_hash("opencl"), hash);
  written("inc/deep.h", "#define X\n");
  EXPECT_NE(load("-DA")[0]->source_hash("opencl"), hash);
}

TEST(Suite, RefusesTwoKernelCasesWithOneId) {
  written("k.cl", "kernel void k(global float* y) {}");
  const auto load = [](const std::string& more) {
    return select_cases({{written("s.json", suite_of(kernel_with("") + "," + kernel_with(more)))}});
  };
  EXPECT_EQ(load("").size(), 2);
  EXPECT_EQ(load(R"("name": "k2", "options": "-DA",)").size(), 4);
  EXPECT_THAT(error_of([&] { load(R"("options": "-DA",)"); }),
              AllOf(HasSubstr("case 2"), HasSubstr("other work")));
}

// Any exception but the project's own Error fails this, and so does any sanitizer.
TEST(Property, ADamagedSuiteIsRefusedOrPlanned) {
  written("k.cl", "kernel void k(global float* y) {}");
  const std::vector<std::string> originals{
      R"({"op":"im2col","shape":"2x3x9x9","kernel":"3x3","stride":"2x1","pad":"1,1,0,0","dilation":"1x2","bias":true,"in_start":4})",
      R"({"op":"channel_shuffle","shape":"2x6x3x3","groups":[2,3],"layout":"nhwc","out_strides":"90,30,8,1"})",
      kernel_with(
          R"("params":{"V":[1,2]},"constraints":["N%V==0"],"local":["V"],"define":["N"],"reference":"k","tolerance":0.1,)")};
  Random random(1);
  int accepted = 0;
  for (int i = 0; i < effort(3000); ++i) {
    const std::string text = mutated(suite_of(random.pick(originals)), random);
    const std::string error = error_of([&] {
      for (const CasePtr& one : parse_suite(text, scratch("s.json"))) {
        ++accepted;
        const auto* op = dynamic_cast<const OpCase*>(one.get());
        if (op == nullptr) continue;
        const Problem problem = op->problem();
        EXPECT_FALSE(problem.def->cl_space(problem, {}).empty());
        EXPECT_FALSE(problem.def->cpu_space(problem).empty());
      }
    });
    EXPECT_TRUE(error == "no error" || error.starts_with(scratch("s.json"))) << error;
  }
  EXPECT_GT(accepted, effort(100));
}

TEST(Property, EveryListedCandidateIsLegalOnSmallAndLargeDevices) {
  Random random(2);
  for (int i = 0; i < effort(40); ++i) {
    const CaseFields fields =
        random_case(all_ops()[i % all_ops().size()]->summary().name, random, 2);
    const Problem problem = parse_problem(fields);
    const DeviceLimits limits{.compute_units = random.between(1, 100),
                              .max_group_size = random.pick<int64_t>({1, 64, 1024}),
                              .local_bytes = random.pick<int64_t>({0, 4096, 65536})};
    const ClSpace space = problem.def->cl_space(problem, limits);
    const std::vector<LaunchConfig> candidates = cl_candidates(space, limits);
    EXPECT_EQ(std::set(candidates.begin(), candidates.end()).size(), candidates.size());
    for (const LaunchConfig& config :
         {candidates.front(), random.pick(candidates), random.pick(candidates)}) {
      EXPECT_EQ(error_of([&] { legal_cl_plan(space, config, limits); }), "no error")
          << text_of(fields);
    }
  }
}

}  // namespace
}  // namespace lwstune::testing
