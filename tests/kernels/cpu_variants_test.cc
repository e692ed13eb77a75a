#include <gtest/gtest.h>

#include <set>

#include "base/error.h"
#include "kernels/cpu/processor.h"
#include "lwstune/cpu.h"
#include "tests/support/allocations.h"
#include "tests/support/golden.h"
#include "tests/support/random_case.h"

namespace lwstune::testing {
namespace {

using namespace internal;

class CpuVariants : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    force_simd_target(GetParam());
    ASSERT_EQ(simd_targets().front(), GetParam());
  }
  void TearDown() override { force_simd_target(""); }

  static CpuOp configured(Problem problem, const LaunchConfig& config) {
    CpuOp op;
    require(op.configure(problem.op, problem.in, problem.out, &config));
    return op;
  }

  // Backwards, so that a write past a window's end spoils work that is already done.
  static void run_in_windows(const CpuOp& op, const CaseData& data, std::byte* out,
                             Random& random) {
    for (int64_t end = op.window().end; end > 0;) {
      const int64_t begin = random.between(end / 2, end - 1);
      require(op.run(data.input.data(), out, Window{begin, end}));
      end = begin;
    }
  }

  std::set<std::string> check_every_variant(const CaseFields& fields, Random& random) {
    const Problem problem = parse_problem(fields);
    const CaseData data(problem, random, 128);
    std::set<std::string> names;
    for (const CpuVariant& variant : problem.def->cpu_space(problem)) {
      const LaunchConfig config{variant.preferred.variant,
                                random.pick(all_settings(variant.knobs))};
      const CpuOp op = configured(problem, config);
      std::vector<std::byte> out = data.poisoned;
      require(op.run(data.input.data(), out.data(), pool_));
      EXPECT_TRUE(out == data.expected) << text_of(fields) << "with " << to_string(config);
      out = data.poisoned;
      run_in_windows(op, data, out.data(), random);
      EXPECT_TRUE(out == data.expected) << text_of(fields) << "in windows, with " << config.variant;
      names.insert(config.variant);
    }
    return names;
  }

  ThreadPool pool_;
};

TEST_P(CpuVariants, MatchTheGoldenOutputs) {
  const std::vector<GoldenCase> cases = golden_cases();
  ASSERT_EQ(cases.size(), 90);
  for (const GoldenCase& golden : cases) {
    const Problem problem = parse_problem(golden.fields);
    for (const CpuVariant& variant : problem.def->cpu_space(problem)) {
      std::vector<std::byte> out(problem.out.buffer_bytes(), std::byte{0xa5});
      require(configured(problem, variant.preferred).run(golden.input.data(), out.data(), pool_));
      EXPECT_EQ(sha256(out), golden.output_sha256)
          << text_of(golden.fields) << variant.preferred.variant;
    }
  }
}

TEST_P(CpuVariants, MatchTheReferenceOnAwkwardCases) {
  Random random(1);
  for (const CaseFields& fields : awkward_cases()) check_every_variant(fields, random);
}

TEST_P(CpuVariants, MatchTheReferenceOnRandomCases) {
  Random random(2);
  for (const OpDef* def : all_ops()) {
    std::set<std::string> seen;
    const size_t variants = def->variant_names("cpu").size();
    for (int i = 0; i < effort(300) || (seen.size() < variants && i < 2000); ++i) {
      seen.merge(check_every_variant(random_case(def->summary().name, random, 1 + i % 3), random));
    }
    for (const std::string& name : def->variant_names("cpu")) {
      EXPECT_TRUE(seen.contains(name)) << def->summary().name << " never ran " << name;
    }
  }
}

TEST_P(CpuVariants, RunWithoutAllocating) {
  Random random(3);
  for (const CaseFields& fields : awkward_cases()) {
    const Problem problem = parse_problem(fields);
    CaseData data(problem, random, 0);
    for (const CpuVariant& variant : problem.def->cpu_space(problem)) {
      LaunchConfig config = variant.preferred;
      config.params = {{"threads", available_cores()}, {"tile_kib", 16}};
      const CpuOp op = configured(problem, config);
      const size_t before = allocation_count();
      const bool ran = op.run(data.input.data(), data.poisoned.data(), pool_).ok();
      EXPECT_EQ(allocation_count(), before) << text_of(fields);
      EXPECT_TRUE(ran);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, CpuVariants, ::testing::ValuesIn(simd_targets()));

}  // namespace
}  // namespace lwstune::testing
