#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <set>
#include <span>

#include "base/error.h"
#include "kernels/cpu/lookup.h"
#include "kernels/cpu/processor.h"
#include "kernels/cpu/threads.h"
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
      // Some kernels have a path for an output that starts on a line of the cache.
      std::vector<CacheLine> lines(data.poisoned.size() / sizeof(CacheLine) + 2);
      const auto out =
          std::as_writable_bytes(std::span(lines))
              .subspan(random.one_in(2) ? 0 : random.between(1, 63), data.poisoned.size());
      const auto is_right = [&] {
        return std::memcmp(out.data(), data.expected.data(), out.size()) == 0;
      };
      std::memcpy(out.data(), data.poisoned.data(), out.size());
      require(op.run(data.input.data(), out.data(), pool_));
      EXPECT_TRUE(is_right()) << text_of(fields) << "with " << to_string(config);
      std::memcpy(out.data(), data.poisoned.data(), out.size());
      run_in_windows(op, data, out.data(), random);
      EXPECT_TRUE(is_right()) << text_of(fields) << "in windows, with " << config.variant;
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
  Random settings(2);
  for (const OpDef* def : all_ops()) {
    // Apart from the settings' draws, so that every processor gets the same cases.
    Random random(8);
    std::set<std::string> seen;
    // For variants that chance seldom reaches, or only with some widths of vector.
    for (const char* text : {"op=flip_weights shape=2x130x3x3 layout=nhwc",
                             "op=im2col shape=1x16x9x9 kernel=3x3 pad=1,1,1,1",
                             "op=im2col shape=1x8x3x3 kernel=2x2"}) {
      if (const CaseFields fields = fields_of(text); fields.at("op") == def->summary().name)
        seen.merge(check_every_variant(fields, settings));
    }
    std::vector<std::string> listed = def->variant_names("cpu");
    if (!GetParam().starts_with("AVX-512")) std::erase(listed, "columns_stream");
    const auto has_seen_all = [&] {
      return std::ranges::all_of(listed,
                                 [&](const std::string& name) { return seen.contains(name); });
    };
    for (int i = 0; i < effort(300) || (!has_seen_all() && i < 2000); ++i) {
      CaseFields fields = random_case(def->summary().name, random, 1 + i % 3);
      // A window that only reorders its input is seldom drawn by chance.
      if (fields.contains("kernel") && i % 10 == 9) {
        fields["kernel"] = "1x1";
        for (const char* name : {"pad", "bias", "out_strides"}) fields.erase(name);
      }
      // So is a network's first layer: wide rows of a few narrow channels.
      if (fields.contains("kernel") && i % 20 == 4) {
        fields = fields_of(
            fmt::format("op=im2col shape=1x{}x{}x{} kernel=3x3 stride={}x{} pad=1,{},0,1 dtype={}",
                        random.between(2, 4), random.between(3, 12), random.between(40, 150),
                        random.between(1, 2), random.between(1, 2), random.between(0, 2),
                        random.one_in(2) ? "u8" : "f16"));
      }
      if (fields.contains("kernel") && i % 4 == 2) fields = random_layer(random);
      seen.merge(check_every_variant(fields, settings));
    }
    for (const std::string& name : listed) {
      EXPECT_TRUE(seen.contains(name)) << def->summary().name << " never ran " << name;
    }
  }
}

// Shapes that span several tiles, panels or bands, which random cases are too small to do.
TEST_P(CpuVariants, MatchTheReferenceAcrossTiles) {
  Random random(4);
  for (const char* text : {
           "op=permute shape=811x403 order=1,0 dtype=u8 out_start=7",
           "op=permute shape=141x601 order=1,0 in_strides=607,1 out_strides=150,1",
           "op=permute shape=211x307x3 order=1,0,2 dtype=u8",
           "op=permute shape=97x211x7 order=1,0,2 dtype=u8 out_start=63",
           "op=permute shape=41x23x201 order=1,0,2 dtype=u8",
           "op=permute shape=2x15013x3 order=0,2,1 dtype=f16",
           "op=permute shape=2x5x15013 order=0,2,1 dtype=u8 in_start=1",
           "op=permute shape=2x3x3x31x101 order=0,3,1,4,2 dtype=f16",
           "op=permute shape=15x17x19x23 order=3,2,1,0 dtype=f16",
           "op=permute shape=5x6x7x9x10x11 order=3,0,5,1,4,2 dtype=u8",
           "op=im2col shape=2x3x75x151 kernel=3x3 stride=2x2 pad=1,1,1,1 dtype=u8 out_start=9",
           "op=im2col shape=1x32x37x37 kernel=5x5 stride=2x2 pad=2,2,2,2 dtype=u8",
           "op=im2col shape=1x9x37x37 kernel=5x5 pad=2,2,2,2 dtype=qasymm8 zero_point=3",
           "op=im2col shape=1x3x67x71 kernel=3x3 dilation=2x3 pad=2,1,3,0 dtype=f16 bias=true",
           "op=im2col shape=2x191x19x19 kernel=1x1 dtype=u8",
           "op=im2col shape=2x37x9x40 kernel=1x1 stride=2x1 pad=0,1,0,0 dtype=f16",
           "op=im2col shape=2x37x9x40 kernel=1x1 stride=3x1 dtype=f16",
           "op=permute shape=2x1301x37 order=0,2,1 dtype=f16",
           "op=permute shape=2111x301 order=1,0 dtype=u8",
           "op=im2col shape=2x531x9x7 kernel=1x1 stride=2x2",
           "op=flip_weights shape=61x37x5x5 dtype=u8",
           "op=channel_shuffle shape=1x136x9x23 groups=4 layout=nhwc",
           "op=im2col shape=1x2x3x3 kernel=40x40 pad=39,1,39,39 dtype=u8",
       }) {
    check_every_variant(fields_of(text), random);
  }
}

TEST_P(CpuVariants, MatchTheReferenceOnRandomTranspositions) {
  Random random(5);
  std::set<std::string> seen;
  for (int i = 0; i < effort(30); ++i) {
    seen.merge(check_every_variant(random_case("permute", random, 4), random));
  }
  EXPECT_TRUE(seen.contains("blocked_stream"));
}

TEST_P(CpuVariants, InterleaveAFewRowsOfAnyLength) {
  Random random(7);
  for (int i = 0; i < effort(60); ++i) {
    const int64_t columns = random.one_in(4) ? random.between(500, 7000) : random.between(16, 70);
    const std::string text = fmt::format(
        "op=permute shape={}x{}x{}x{}x{} order=2,1,0,4,3 dtype={} in_start={}",
        random.between(1, 3), random.between(1, 2), random.between(1, 3), random.between(2, 4),
        columns, random.pick(std::vector<std::string>{"u8", "f16", "f32"}), random.between(0, 3));
    EXPECT_TRUE(check_every_variant(fields_of(text), random).contains("zip")) << text;
  }
}

TEST_P(CpuVariants, SlideAlongFirstLayers) {
  Random random(9);
  int slid = 0;
  // How many of the cases have the variant depends on the instruction set.
  for (int i = 0; i < effort(1000) && slid < effort(60); ++i)
    slid += check_every_variant(random_first_layer(random), random).contains("sliding") ? 1 : 0;
  EXPECT_EQ(slid, effort(60));
}

TEST_P(CpuVariants, DoNotSlideOverTapsThatLieFarApart) {
  const Problem problem =
      parse_problem(fields_of("op=im2col shape=1x128x1x2 in_strides=1,1,1,137438953472 kernel=1x2 "
                              "dilation=1x2097152 pad=0,0,1048576,1048576"));
  for (const CpuVariant& variant : problem.def->cpu_space(problem))
    EXPECT_NE(variant.preferred.variant, "sliding");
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

TEST(Threads, TakeEveryUnitOnce) {
  Random random(6);
  const Threads threads(3);
  for (int i = 0; i < 200; ++i) {
    std::vector<std::atomic<int>> taken(random.between(1, 300));
    threads.for_each_tile(std::ssize(taken), random.between(1, 20), random.between(1, 40),
                          [&](int64_t begin, int64_t end) {
                            for (; begin < end; ++begin) ++taken.at(begin);
                          });
    EXPECT_EQ(std::ranges::count(taken, 1, [](const auto& times) { return times.load(); }),
              std::ssize(taken));
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, CpuVariants, ::testing::ValuesIn(simd_targets()));

}  // namespace
}  // namespace lwstune::testing
