// Runs on whichever device the loader lists first: PoCL, Oclgrind or a GPU.
#include <gtest/gtest.h>

#include <regex>
#include <set>

#include "kernels/opencl/launch.h"
#include "kernels/opencl/without_int64.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/golden.h"
#include "tests/support/random_case.h"

namespace lwstune::testing {
namespace {

using namespace internal;

// Oclgrind checks bounds itself, and sees more without a guard.
int64_t guard_bytes(const ClFixture& cl) {
  return cl.device.id.name.starts_with("Oclgrind") ? 0 : 256;
}

std::vector<std::byte> run(const ClFixture& cl, Problem problem, const LaunchConfig& config,
                           std::span<const std::byte> input, std::span<const std::byte> poisoned) {
  ClOp op;
  require(op.configure(cl.context, problem.op, problem.in, problem.out, &config));
  const Owned<cl_mem> in = cl.upload(input);
  const Owned<cl_mem> out = cl.upload(poisoned);
  require(op.run(cl.queue.get(), in.get(), out.get()));
  return cl.download(out.get());
}

// Random knobs and any local size, not only those that the tuner lists.
LaunchConfig random_config(const ClVariant& variant, Random& random) {
  LaunchConfig config = variant.preferred;
  for (int tries = 0; tries < 20; ++tries) {
    const Params params = random.pick(all_settings(variant.knobs));
    const std::optional<ClPlan> plan = variant.plan(params);
    if (!plan) continue;
    config.params = params;
    config.lws = {random.pick<size_t>({1, 7, 32, 48, 64, 100, 256}), 1, 1};
    if (plan->groups == 0 && random.one_in(5)) config.lws.reset();
    break;
  }
  return config;
}

std::set<std::string> check_every_variant(const CaseFields& fields, Random& random,
                                          const std::string& only = "") {
  const ClFixture& cl = shared_cl();
  const Problem problem = parse_problem(fields);
  const CaseData data(problem, random, guard_bytes(cl));
  std::set<std::string> names;
  for (const ClVariant& variant : problem.def->cl_space(problem, cl.device.limits)) {
    if (!only.empty() && variant.preferred.variant != only) continue;
    const LaunchConfig config = random_config(variant, random);
    EXPECT_TRUE(run(cl, problem, config, data.input, data.poisoned) == data.expected)
        << text_of(fields) << "with " << to_string(config);
    names.insert(config.variant);
  }
  return names;
}

TEST(OpenClVariants, MatchTheGoldenOutputs) {
  const std::vector<GoldenCase> cases = golden_cases();
  ASSERT_EQ(cases.size(), 90);
  for (const GoldenCase& golden : cases) {
    const ClFixture& cl = shared_cl();
    const Problem problem = parse_problem(golden.fields);
    const std::vector<std::byte> poisoned(problem.out.buffer_bytes(), std::byte{0xa5});
    for (const ClVariant& variant : problem.def->cl_space(problem, cl.device.limits)) {
      EXPECT_EQ(sha256(run(cl, problem, variant.preferred, golden.input, poisoned)),
                golden.output_sha256)
          << text_of(golden.fields) << "with " << to_string(variant.preferred);
    }
  }
}

TEST(OpenClVariants, MatchTheReferenceOnAwkwardCases) {
  Random random(1);
  for (const CaseFields& fields : awkward_cases()) check_every_variant(fields, random);
}

class OpenClProperty : public ::testing::TestWithParam<const OpDef*> {};

TEST_P(OpenClProperty, EveryVariantMatchesTheReference) {
  const std::string& op = GetParam()->summary().name;
  const std::vector<std::string> listed = GetParam()->variant_names("opencl");
  Random random(2);
  std::set<std::string> seen;
  const int cases = effort(op == "im2col" ? 30 : 6);
  for (int i = 0; i < cases || (seen.size() < listed.size() && i < cases + 30); ++i) {
    seen.merge(check_every_variant(random_case(op, random, 1 + i % 2), random));
  }
  EXPECT_EQ(seen, std::set(listed.begin(), listed.end()));
}

INSTANTIATE_TEST_SUITE_P(Ops, OpenClProperty,
                         ::testing::ValuesIn(all_ops().begin(), all_ops().end()),
                         [](const auto& op) { return op.param->summary().name; });

// These two have far more paths than the others.
TEST(OpenClVariants, TheBoxMatchesTheReferenceOnRandomPermutations) {
  Random random(5);
  for (int checked = 0; checked < effort(24);)
    checked += std::ssize(
        check_every_variant(random_case("permute", random, 1 + checked % 2), random, "box"));
}

TEST(OpenClVariants, Im2ColsTileMatchesTheReferenceOnNarrowElements) {
  Random random(6);
  for (int checked = 0; checked < effort(10);) {
    const CaseFields fields = random_case("im2col", random, 2);
    if (element_size(parse_problem(fields).in.dtype) < 4)
      checked += std::ssize(check_every_variant(fields, random, "tile"));
  }
}

// A small tensor would never get 64-bit indices, so they are forced on it.
TEST(OpenClVariants, MatchTheReferenceWithWideIndices) {
  const ClFixture& cl = shared_cl();
  Random random(3);
  for (const char* text :
       {"op=channel_shuffle shape=3x12x7x7 groups=4 dtype=u8",
        "op=flip_weights shape=5x7x3x3 dtype=f16", "op=permute shape=301x67 order=1,0 dtype=u8",
        "op=im2col shape=2x3x9x11 kernel=3x3 pad=1,2,1,2 dtype=u8"}) {
    const Problem problem = parse_problem(fields_of(text));
    const CaseData data(problem, random, guard_bytes(cl));
    ProgramCache programs(cl.handle.get(), cl.device.handle);
    for (const ClVariant& variant : problem.def->cl_space(problem, cl.device.limits)) {
      ClPlan plan = plan_for(ClSpace{variant}, variant.preferred);
      std::string& options = plan.program.options;
      options.replace(options.find("-DWIDE=0"), 8, "-DWIDE=1");
      const Owned<cl_mem> in = cl.upload(data.input);
      const Owned<cl_mem> out = cl.upload(data.poisoned);
      PlannedKernel kernel(programs, plan, variant.preferred.lws);
      kernel.bind(in.get(), 0, out.get(), 0);
      kernel.enqueue(cl.queue.get(), nullptr);
      EXPECT_TRUE(cl.download(out.get()) == data.expected) << text << " " << plan.kernel;
    }
  }
}

TEST(WithoutInt64, NoUseIsLeftInAnyOp) {
  const std::regex wide(R"(\b(u?long\d*|\w+_u?long\w*|upsample|double\d*|\d\w*[lL][uU]?)\b)");
  for (const OpDef* op : all_ops()) {
    const std::string code =
        std::regex_replace(without_int64(op->cl_source()), std::regex("//.*"), "");
    std::smatch found;
    EXPECT_FALSE(std::regex_search(code, found, wide)) << op->summary().name << ": " << found.str();
  }
}

TEST(WithoutInt64, EveryVariantMatchesTheReference) {
  const ClFixture& cl = shared_cl();
  ClDevice embedded = cl.device;
  embedded.limits.has_int64 = false;
  ProgramCache programs(cl.handle.get(), embedded);
  Random random(4);
  // Runs of 49 bytes are spliced at every offset, and a bias of 8 bytes comes in two halves.
  for (const char* text : {"op=channel_shuffle shape=3x12x7x7 groups=4 dtype=u8",
                           "op=im2col shape=2x3x9x11 kernel=3x3 bias=true dtype=f64"}) {
    const Problem problem = parse_problem(fields_of(text));
    const CaseData data(problem, random, guard_bytes(cl));
    for (const ClVariant& variant : problem.def->cl_space(problem, embedded.limits)) {
      const Owned<cl_mem> in = cl.upload(data.input);
      const Owned<cl_mem> out = cl.upload(data.poisoned);
      PlannedKernel kernel(programs, plan_for(ClSpace{variant}, variant.preferred),
                           variant.preferred.lws);
      kernel.bind(in.get(), 0, out.get(), 0);
      kernel.enqueue(cl.queue.get(), nullptr);
      EXPECT_TRUE(cl.download(out.get()) == data.expected)
          << text << " " << variant.preferred.variant;
    }
  }
}

}  // namespace
}  // namespace lwstune::testing
