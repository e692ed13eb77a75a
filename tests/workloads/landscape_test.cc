#include "workloads/landscape/landscape.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Landscape, ColumnsComeInAnyOrder) {
  for (const char* text : {"time_ms,a,compile_ms\n0.5,1,7\nfailed,2,\n",
                           "compile_ms,Time_ms,a\n7,0.5,1\n,failed,2\n"}) {
    const Landscape landscape = parse_landscape(text, "f");
    EXPECT_THAT(landscape.times_ms, ElementsAre(0.5, std::nullopt)) << text;
    EXPECT_THAT(landscape.builds_ms, ElementsAre(7, 0));
    EXPECT_EQ(landscape.candidates[1].params, (Params{{"a", 2}}));
  }
}

TEST(Landscape, TheHeaderIsFoundHoweverItIsSpelt) {
  const Landscape read =
      parse_landscape("Run 1; A100\nVariant,LWS_X,Compile ms,Time (ms)\nk,4,7,0.5\n", "f");
  EXPECT_THAT(read.candidates, ElementsAre(LaunchConfig{"k", {{"lws_x", 4}}}));
  EXPECT_THAT(read.builds_ms, ElementsAre(7));
  EXPECT_THAT(read.times_ms, ElementsAre(0.5));
  EXPECT_THAT(error_of([] { parse_landscape("a,time_ms\n1,\n", "f"); }),
              HasSubstr("line 2: no value for 'time_ms'"));
}

TEST(Landscape, VeryManyVariantsAreAParameter) {
  std::string text = "variant,time_ms\n";
  for (int i = 0; i <= 1000; ++i) text += fmt::format("{},1\n", i);
  EXPECT_EQ(parse_landscape(text, "f").candidates[7], (LaunchConfig{"", {{"param:variant", 7}}}));
}

TEST(Landscape, AParameterMayHaveTheNameOfAColumn) {
  for (const std::string name :
       {"variant", "lws_x", "lws_z", "time_ms", "compile_ms", "COMPILE_MS"}) {
    const Landscape recorded{{{"k", {{name, 3}}, LocalSize{8, 1, 1}}}, {0.5}, {7}};
    const Landscape read = parse_landscape(format_landscape(recorded), "f");
    EXPECT_EQ(read.candidates[0].params,
              (Params{{"param:" + name, 3}, {"lws_x", 8}, {"lws_y", 1}, {"lws_z", 1}}));
    EXPECT_EQ(read.times_ms, recorded.times_ms);
    EXPECT_EQ(read.builds_ms, recorded.builds_ms);
  }
}

TEST(Landscape, ARecordingsTextReadsBackAndIsNoFormula) {
  const std::string text = "=1+1, \"a\";\t100%41\n#";
  const Landscape recorded{.candidates = {{text, {{"T", 0}}}, {"#k", {{"T", 1}}}},
                           .times_ms = {0.5, std::nullopt},
                           .seconds = {1.5, 2},
                           .reasons = {"", text},
                           .labels = {{"T", {{0, "-0.25"}, {1, text}}}},
                           .about = {.config_id = text, .candidates = 1e30}};
  const std::string file = format_landscape(recorded);
  EXPECT_THAT(file, ::testing::Not(::testing::ContainsRegex("[,\n]=")));
  const Landscape read = parse_landscape(file, "f");
  EXPECT_EQ(read.candidates, recorded.candidates);
  EXPECT_EQ(read.labels, recorded.labels);
  EXPECT_EQ(read.seconds, recorded.seconds);
  EXPECT_EQ(read.reasons, recorded.reasons);
  EXPECT_EQ(read.about.config_id, text);
  EXPECT_EQ(read.about.candidates, 1e30);
  EXPECT_EQ(parse_landscape("T,time_ms\na%41,1\n", "f").text_of("T", 0), "a%41");
  EXPECT_THAT(error_of([] { parse_landscape("Search:Seconds,time_ms\n-1,1\n", "f"); }),
              HasSubstr("line 2: search:seconds"));
}

TEST(Landscape, AReleasedRecordingMayRepeatAName) {
  const Landscape read =
      parse_landscape("variant,lws_x,time_ms,variant,lws_x,time_ms\n0,1,2,3,4,5\n", "f");
  EXPECT_EQ(read.candidates[0].params,
            (Params{{"param:lws_x", 1}, {"param:time_ms", 2}, {"param:variant", 3}, {"lws_x", 4}}));
  EXPECT_THAT(read.times_ms, ElementsAre(5));
  EXPECT_THAT(error_of([] { parse_landscape("a,a,time_ms\n1,2,3\n", "f"); }),
              HasSubstr("repeats: 'a'"));
}

TEST(Landscape, ARecordingWithTheMostParametersReadsBack) {
  Landscape recorded{{{"k"}}, {0.5}};
  for (int i = 0; i < 200; ++i) recorded.candidates[0].params["p" + std::to_string(i)] = i;
  EXPECT_EQ(parse_landscape(format_landscape(recorded), "f").candidates[0].params,
            recorded.candidates[0].params);
}

TEST(Landscape, ALimitIsRefusedWithoutHoldingTheCells) {
  const auto peak_kib = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const int64_t before = peak_kib();
  for (const auto& [cell, limit] : {std::pair{"1\n", "1000000 rows"}, {"1,", "256 columns"}}) {
    std::string text = "p,time_ms\n";
    while (text.size() < 16 << 20) text += cell;
    EXPECT_THAT(error_of([&] { parse_landscape(text, "f"); }), HasSubstr(limit));
  }
  // Holding them takes over 700 MiB. The margin is for a sanitizer, which keeps what is freed.
  EXPECT_LT(peak_kib() - before, 400 * 1024);
}

}  // namespace
}  // namespace lwstune::testing
