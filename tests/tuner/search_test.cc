#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "base/statistics.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"
#include "tuner/search/simulate.h"
#include "workloads/user/expression.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A bowl in four parameters, with a region that fails.
Landscape bowl() {
  Landscape landscape;
  for (int64_t i = 0; i < 4096; ++i) {
    const Params params{{"a", i % 8}, {"b", i / 8 % 8}, {"c", i / 64 % 8}, {"d", i / 512}};
    const int64_t distance = std::abs(params.at("a") - 5) + std::abs(params.at("b") - 2) +
                             std::abs(params.at("c") - params.at("d")) +
                             std::abs(params.at("d") - 6);
    landscape.candidates.push_back({"", params});
    landscape.times_ms.push_back(params.at("a") + params.at("b") > 10
                                     ? std::nullopt
                                     : std::optional(1 + 0.2 * static_cast<double>(distance)));
  }
  return landscape;
}

TEST(Simulate, LearnsWhereRandomSearchCannot) {
  const Simulation result = simulate(bowl(), 100, 6);
  EXPECT_GT(result.of_optimum, 0.95);
  EXPECT_LT(result.random_of_optimum, 0.85);
  for (const std::vector<size_t>& trace : result.traces) {
    EXPECT_EQ(trace.size(), 100);
    EXPECT_EQ(std::set(trace.begin(), trace.end()).size(), 100);
  }
  EXPECT_EQ(simulate(bowl(), 100, 1).traces[0], result.traces[0]);
}

TEST(Simulate, StopsWhenEverythingIsTried) {
  const Simulation result =
      simulate(parse_landscape("x,time_ms\n1,failed\n2,3\n3,2\n", "f"), 10, 2);
  EXPECT_EQ(result.traces[0].size(), 3);
  EXPECT_EQ(result.of_optimum, 1);
}

TEST(Landscape, ReadsTheSameHoweverItWasSaved) {
  const Landscape clean = parse_landscape("x,y,time_ms\n1,2,0.5\n4,8,failed\n", "f");
  EXPECT_THAT(clean.times_ms, ElementsAre(0.5, std::nullopt));
  for (const char* text : {"\xEF\xBB\xBFx,y,time_ms\r\n1,2,0.5\r\n4,8,FAILED\r\n\r\n",
                           "Title\n\nx;y;time_ms\n1;2;0,5\n4;8;failed",
                           "\"x\", \"y\", \"time_ms\",\n1.0, 2, 5e-1,\n4, 8, failed,\n"}) {
    const Landscape saved = parse_landscape(text, "f");
    EXPECT_EQ(saved.candidates, clean.candidates) << text;
    EXPECT_EQ(saved.times_ms, clean.times_ms);
  }
  EXPECT_EQ(parse_landscape(format_landscape(clean), "f").times_ms, clean.times_ms);
  for (const char* row : {"1,0", "1,nan", "1,fast", "1,2,3"}) {
    EXPECT_THAT(error_of([&] { parse_landscape(fmt::format("x,time_ms\n{}\n", row), "f"); }),
                HasSubstr("f: line 2"));
  }
}

TEST(Property, ADamagedLandscapeIsRefusedOrSearched) {
  Random random(1);
  int accepted = 0;
  for (int i = 0; i < effort(1000); ++i) {
    const std::string text =
        mutated("a,b,time_ms\n1,2,0.5\n4,8,failed\n4,2,1.5\n1,8,2\n2,2,3\n8,8,4\n", random);
    Landscape landscape;
    if (error_of([&] { landscape = parse_landscape(text, "f"); }) != "no error") continue;
    ++accepted;
    EXPECT_EQ(simulate(landscape, 10, 1).of_optimum, 1) << text;
  }
  EXPECT_GT(accepted, effort(50));
}

TEST(Statistics, SpikesAndDriftDoNotMoveTheEstimates) {
  EXPECT_DOUBLE_EQ(trimmed_mean({9, 10, 11, 10, 1000}).value, 31.0 / 3);
  EXPECT_EQ(trimmed_mean({1, 1000, 2}).value, 2);
  std::vector<double> series;
  std::mt19937_64 random(1);
  series.reserve(2000);
  for (int i = 0; i < 2000; ++i)
    series.push_back(0.001 * i + 0.1 * std::normal_distribution()(random));
  EXPECT_NEAR(noise_of(series), 0.1, 0.01);
}

int64_t evaluate(const std::string& text) {
  return Expression(text, {"N", "Z"})({{"N", 5000000000}, {"Z", 0}});
}

TEST(Expression, FollowsC) {
  for (const auto& [text, value] : std::map<std::string, int64_t>{{"7 / 2 * 2", 6},
                                                                  {"-7 / 2", -3},
                                                                  {"-7 % 3", -1},
                                                                  {"10 - 3 - 2", 5},
                                                                  {"N * 1000 + 1", 5000000000001},
                                                                  {"1 + 2 << 3", 24},
                                                                  {"N >> 30", 4},
                                                                  {"1 < 2 == 1", 1},
                                                                  {"!Z + 1", 2},
                                                                  {"N%2==0&&N>=8", 1},
                                                                  {"2 * -3", -6},
                                                                  {"Z != 0 && N % Z == 0", 0},
                                                                  {"Z == 0 || N / Z", 1},
                                                                  {"Z ? N / Z : 4", 4},
                                                                  {"0x10 | 3 & 1", 17},
                                                                  {"min(N, 3) + max(1, 2)", 5},
                                                                  {"ceil_div(7, 2)", 4},
                                                                  {"round_up(7, 4)", 8}}) {
    EXPECT_EQ(evaluate(text), value) << text;
  }
}

TEST(Expression, FailuresQuoteIt) {
  for (const auto& [text, reason] :
       std::map<std::string, std::string>{{"N / M", "unknown name 'M'"},
                                          {"N / Z", "divides by zero"},
                                          {"N % Z == 0", "divides by zero"},
                                          {"N * N", "2^53"},
                                          {"1.5 * N", "not an expression"},
                                          {"(N", "not an expression"},
                                          {"N = 3", "not an expression"},
                                          {"1, 2", "several"},
                                          {"$(touch x)", "not an expression"},
                                          {"", "not an expression"}}) {
    EXPECT_THAT(error_of([&, &quoted = text] { evaluate(quoted); }),
                ::testing::AllOf(HasSubstr(text), HasSubstr(reason)));
  }
}

}  // namespace
}  // namespace lwstune::testing
