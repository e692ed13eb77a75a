#include "formats/landscape/landscape.h"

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

// 32 rows. `row` formats a row's number {0}, an index with gaps {1}, one that starts again {2}, and
// its cells {3}.
Landscape table(const std::string& header, const std::string& row) {
  std::string text = header + "\n";
  for (int i = 0; i < 32; ++i) {
    const std::string cells = fmt::format("{},{},{}", i / 4, i % 4, i + 1);
    text += fmt::format(fmt::runtime(row + "\n"), i, 100 - 3 * i, i % 20, cells);
  }
  return parse_landscape(text, "f");
}

TEST(Landscape, AnIndexIsNoParameter) {
  const Landscape plain = table("a,b,time_ms", "{3}");
  for (const auto& [header, row] : std::vector<std::pair<std::string, std::string>>{
           {",a,b,time_ms", "{0},{3}"},
           {",a,b,time_ms", "{2},{3}"},
           {",a,b,time_ms", "run {1},{3}"},
           {",,a,b,time_ms", ",,{3}"},
           {",Unnamed: 0.1,Unnamed: 0,a,b,time_ms", "{0},{1},{2},{3}"},
           {"level_0,index,a,b,time_ms", "{0},{1},{3}"},
           {R"("","X","a","b","time_ms")", R"("{0}",{1},{3})"},
           {"...1,a,b,time_ms", "{1},{3}"},
           {"Column1,a,b,time_ms", "{1},{3}"},
           {"a,b,time_ms,Versuch", "{3},{0}"}}) {
    EXPECT_EQ(table(header, row).candidates, plain.candidates) << header << " " << row;
  }
}

TEST(Landscape, AParameterIsNotTakenForAnIndex) {
  EXPECT_EQ(table("chunk,a,b,time_ms", "{1},{3}").candidates[0].params.size(), 3);
  EXPECT_EQ(table("variant,id,a,b,time_ms", "k,{0},{3}").candidates[0].params.size(), 3);
  EXPECT_EQ(table("X,threads,time_ms", "{0},{1},1").candidates[0].params.size(), 2);
  EXPECT_EQ(table("X,b,time_ms", "{0},7,1").candidates[0].params.size(), 2);
  EXPECT_THAT(error_of([] { table(",b,time_ms", "{3}"); }), HasSubstr("column 1 has no name"));
}

TEST(Landscape, ARecordingThatRSavedAgainIsTheSame) {
  const Landscape read =
      parse_landscape(R"("","variant","a","search.flops","search.seconds","time_ms"
"1","k",1,8,0.5,2
"2","k",2,NA,0.75,3
)",
                      "f");
  EXPECT_EQ(read.candidates[1], (LaunchConfig{"k", {{"a", 2}}}));
  EXPECT_THAT(read.seconds, ElementsAre(0.5, 0.75));
  EXPECT_EQ(read.about.flops, 8);
}

TEST(Landscape, AMarkForThousandsIsNotTakenForADecimalOne) {
  for (const char* row : {"1;1.000;0,5", "1;1,000;0.5"}) {
    EXPECT_THAT(
        error_of([&] { parse_landscape(fmt::format("a;compile_ms;time_ms\n{}\n", row), "f"); }),
        HasSubstr("use one decimal mark"));
  }
}

TEST(Landscape, AQuotedCellMayHoldTheSeparatorOrAQuote) {
  const Landscape read = parse_landscape(R"("A title that is not closed
"tile, rows",options,time_ms
"8,4","-DT=""a;b"", -w",0.5
# 5" of remark
"8,8", -w ,2
)",
                                         "f");
  EXPECT_THAT(read.times_ms, ElementsAre(0.5, 2));
  EXPECT_EQ(read.text_of("tile, rows", 0), "8,4");
  EXPECT_EQ(read.text_of("options", 0), R"(-DT="a;b", -w)");
  EXPECT_EQ(read.text_of("options", 1), "-w");
}

TEST(Landscape, AQuotedCommaInATimeIsDecimalOnlyIfSomeTimeShowsIt) {
  const auto read = [](const char* rows) {
    return parse_landscape(std::string("a,time_ms\n") + rows, "f");
  };
  EXPECT_THAT(read("1,\"1,250\"\n2,\"0,500\"").times_ms, ElementsAre(1.25, 0.5));
  EXPECT_THAT(error_of([&] { read("1,980\n2,\"1,250\""); }),
              HasSubstr("line 3: the comma in 1,250 may mark thousands"));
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
