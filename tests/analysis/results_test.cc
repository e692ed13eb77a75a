#include "analysis/results/results.h"

#include <gmock/gmock.h>

#include "analysis/compare/formats.h"
#include "analysis/results/markup.h"
#include "tests/support/mutate.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using State = Benchmark::State;

std::string file_of(const std::string& rows) {
  return R"({"context": {"lwstune_version": "1"}, "benchmarks": [)" + rows + "]}";
}

std::vector<Benchmark> read_rows(const std::string& rows) {
  return parse_results(file_of(rows), "f.json").benchmarks;
}

TEST(Results, JoinsRepeatedNamesWhateverTheirUnits) {
  const auto read = read_rows(R"({"name": "a", "real_time": 2, "time_unit": "us"},
      {"name": "b", "real_time": 7}, {"name": "a", "real_time": 0.5, "time_unit": "ms"})");
  ASSERT_EQ(read.size(), 2);
  EXPECT_THAT(read[0].samples_ns, ElementsAre(2000, 500000));
  EXPECT_THAT(read[1].samples_ns, ElementsAre(7));
}

TEST(Results, AggregatesAreNeverSamples) {
  const auto old = read_rows(R"({"name": "a", "real_time": 10}, {"name": "a", "real_time": 12},
      {"name": "a_mean", "real_time": 11}, {"name": "a_stddev", "real_time": 1},
      {"name": "running_mean", "real_time": 5})");
  ASSERT_EQ(old.size(), 2);
  EXPECT_THAT(old[0].samples_ns, ElementsAre(10, 12));
  EXPECT_EQ(old[1].name, "running_mean");

  const auto typed = read_rows(R"({"name": "a", "run_type": "iteration", "real_time": 10},
      {"name": "a_cv", "run_name": "a", "run_type": "aggregate", "real_time": NaN},
      {"name": "a_BigO", "run_name": "a", "run_type": "aggregate", "real_coefficient": 3})");
  ASSERT_EQ(typed.size(), 1);
  EXPECT_THAT(typed[0].samples_ns, ElementsAre(10));
}

TEST(Results, TakesAFileOfAggregatesAlone) {
  const auto read = read_rows(R"(
      {"name": "a_mean", "run_name": "a", "run_type": "aggregate", "repetitions": 9, "real_time": 10},
      {"name": "a_stddev", "run_name": "a", "run_type": "aggregate", "repetitions": 9, "real_time": 2})");
  ASSERT_EQ(read.size(), 1);
  EXPECT_TRUE(read[0].samples_ns.empty());
  EXPECT_EQ(read[0].typical_ns(), 10);
  EXPECT_EQ(read[0].aggregates->stddev_ns, 2);
  EXPECT_EQ(read[0].aggregates->repetitions, 9);
}

TEST(Results, AProcessIsOneSample) {
  const auto read = read_rows(R"({"name": "a", "process": 0, "real_time": 10},
      {"name": "a", "process": 1, "real_time": 20}, {"name": "a", "process": 0, "real_time": 12},
      {"name": "b", "real_time": 10, "process_ratios": [0.5, 1, 2]})");
  EXPECT_THAT(read[0].samples_ns, ElementsAre(11, 20));
  EXPECT_THAT(read[1].samples_ns, ElementsAre(5, 10, 20));
}

TEST(Results, AnotherProjectsProcessIsACounter) {
  const std::string text = R"({"benchmarks": [{"name": "a", "process": 4, "real_time": 10},
                                              {"name": "a", "process": 4, "real_time": 12}]})";
  EXPECT_THAT(parse_results(text, "f").benchmarks.at(0).samples_ns, ElementsAre(10, 12));
  EXPECT_THAT(parse_results(text, "f", "process").benchmarks.at(0).samples_ns, ElementsAre(4, 4));
}

TEST(Results, ACounterIsReadInEveryFormOfRow) {
  const std::string text = file_of(R"(
      {"name": "a/tuned/manual_time", "real_time": 1, "x_per_second": 8, "process_ratios": [1, 2]},
      {"name": "a/copy/manual_time", "real_time": 3},
      {"name": "b", "real_time": 1, "x_per_second": 0}, {"name": "c", "real_time": 1},
      {"name": "d", "real_time": 1, "x_per_second": NaN},
      {"name": "e_mean", "real_time": 1, "x_per_second": 7},
      {"name": "e_stddev", "real_time": 1, "x_per_second": 2})");
  const auto read = parse_results(text, "f", "x_per_second").benchmarks;
  EXPECT_THAT(read.at(0).samples_ns, ElementsAre(8, 4));
  EXPECT_THAT(read.at(1).samples_ns, ElementsAre(3));
  EXPECT_THAT(read.at(2).samples_ns, ElementsAre(0));
  EXPECT_EQ(read.at(3).state, State::kSkipped);
  EXPECT_EQ(read.at(4).state, State::kFailed);
  EXPECT_EQ(read.at(5).typical_ns(), 7);
  EXPECT_EQ(read.at(5).aggregates->stddev_ns, 2);
}

TEST(Results, WorkIsARateTimesTheTimeThatItWasDividedBy) {
  const auto read = read_rows(R"(
      {"name": "a", "real_time": 4, "cpu_time": 2, "time_unit": "us", "bytes_per_second": 1e9},
      {"name": "b/real_time", "real_time": 4, "cpu_time": 2, "flops_per_second": 3e9},
      {"name": "c", "real_time": 4, "bytes_per_second": inf},
      {"name": "d_mean", "real_time": 5, "bytes_per_second": 2e9},
      {"name": "d_stddev", "real_time": 1, "bytes_per_second": 1e9})");
  EXPECT_EQ(read.at(0).bytes, 2000);
  EXPECT_EQ(read.at(0).flops, std::nullopt);
  EXPECT_EQ(read.at(1).flops, 12);
  EXPECT_EQ(read.at(2).bytes, std::nullopt);
  EXPECT_EQ(read.at(3).bytes, 10);
}

TEST(Results, WholeNumbersOfTheContextStayExact) {
  const Results read = parse_results(
      R"({"context": {"a": 18446744073709551615, "b": -9007199254740993, "c": 2.5},
          "benchmarks": []})",
      "f.json");
  EXPECT_EQ(read.fact("a"), "18446744073709551615");
  EXPECT_EQ(read.fact("b"), "-9007199254740993");
  EXPECT_EQ(read.fact("c"), "2.5");
}

TEST(Results, ABadRowIsNeverASpeedUp) {
  const std::string good = R"({"name": "a", "real_time": 10}, {"name": "a", "real_time": 10.1})";
  const Results base = parse_results(file_of(good), "base");
  for (const auto& [fields, verdict] : std::vector<std::pair<std::string, Verdict>>{
           {R"("real_time": NaN)", Verdict::kFailed},
           {R"("real_time": -nan)", Verdict::kFailed},
           {R"("real_time": Infinity)", Verdict::kFailed},
           {R"("real_time": -Infinity)", Verdict::kFailed},
           {R"("real_time": inf)", Verdict::kFailed},
           {R"("real_time": null)", Verdict::kFailed},
           {R"("real_time": -1)", Verdict::kFailed},
           {R"("real_time": 0, "error_occurred": true)", Verdict::kFailed},
           {R"("real_time": 1, "skipped": true)", Verdict::kSkipped},
           {R"("real_time": 0)", Verdict::kSkipped}}) {
    const std::string rows = fmt::format(R"({}, {{"name": "a", {}}})", good, fields);
    const RunComparison found = compare_results(base, parse_results(file_of(rows), "new"));
    EXPECT_EQ(found.findings.at(0).verdict, verdict) << fields;
    EXPECT_EQ(found.findings.at(0).ratio, 0) << fields;
    EXPECT_NE(found.outcome, RunComparison::Outcome::kPassed) << fields;
  }
}

TEST(Results, ANonFiniteCounterSpoilsNothing) {
  const auto read = read_rows(R"({"name": "nan inf", "real_time": 3, "rate": inf, "x": NaN})");
  EXPECT_EQ(read.at(0).name, "nan inf");
  EXPECT_EQ(read.at(0).state, State::kTimed);
}

TEST(Results, TakesTheSameJsonAsOtherTunersResults) {
  const auto read = read_rows(R"(// a 5" screen
      {"name": "inf", /* " */ "real_time": 1, "real_time": 3, "x": [nan, -inf, NaN, Infinity,],},)");
  EXPECT_EQ(read.at(0).name, "inf");
  EXPECT_THAT(read.at(0).samples_ns, ElementsAre(3));
  EXPECT_THAT(error_of([] { read_rows("\"a\\nb\",\n?"); }), HasSubstr("line 2: not whole"));
}

TEST(Results, ReadsTheFirstReleasesLabels) {
  const auto read = read_rows(
      R"x({"name": "id/tuned/manual_time", "real_time": 3, "label": "tile lws=64, stale (driver changed)"})x");
  EXPECT_EQ(read.at(0).role, Role::kTuned);
  EXPECT_EQ(read.at(0).launch, "tile lws=64");
  EXPECT_EQ(read.at(0).launch_source, "stale (driver changed)");
}

TEST(Results, ATimeThatRoundsUpTakesTheNextUnit) {
  EXPECT_EQ(format_ns(999.4), "999 ns");
  EXPECT_EQ(format_ns(999.7), "1.00 us");
  EXPECT_EQ(format_ns(999940), "999.9 us");
  EXPECT_EQ(format_ns(999990), "1.00 ms");
  EXPECT_EQ(format_ns(9999.999e6), "10 s");
}

TEST(Results, SaysWhatIsWrongWithAFile) {
  const auto error = [](const std::string& text) {
    return error_of([&] { parse_results(text, "f.json"); });
  };
  const std::string marked = written("marked.json", "\xEF\xBB\xBF" + file_of("") + "\r\n");
  EXPECT_EQ(error_of([&] { load_results(marked); }), "no error");
  EXPECT_THAT(error(file_of("").substr(0, 30)), AllOf(HasSubstr("f.json"), HasSubstr("not whole")));
  EXPECT_THAT(error("{}"), HasSubstr("no list of 'benchmarks'"));
  EXPECT_THAT(error(std::string(200000, '[')), HasSubstr("not whole"));
  EXPECT_THAT(error(file_of(R"({"name": "a", "real_time": 1, "time_unit": "h"})")),
              AllOf(HasSubstr("row 1"), HasSubstr("time_unit")));
}

TEST(Results, ADamagedFileIsRefusedOrCompared) {
  std::string rows;
  for (int i = 0; i < 18; ++i) {
    rows +=
        fmt::format(R"({{"name": "c{}/{}", "process": {}, "real_time": 1{}, "time_unit": "us"}},)",
                    i % 6, i < 12 ? "tuned" : "copy", i / 6, i);
  }
  const std::string whole = file_of(rows + R"(
      {"name": "m", "real_time": 5, "process_ratios": [0.9, 1, 1.1]},
      {"name": "a_mean", "repetitions": 3, "real_time": 10},
      {"name": "a_stddev", "repetitions": 3, "real_time": 1})");
  const Results base = parse_results(whole, "base");
  int compared = 0;
  for (int seed = 0; seed < effort(3000); ++seed) {
    Random random(seed);
    const std::string text = mutated(whole, random);
    const Status status = to_status([&] {
      const RunComparison found = compare_results(base, parse_results(text, "new"));
      EXPECT_THAT(comparison_json(found), ::testing::Not(HasSubstr("NaN")));
      ++compared;
    });
    EXPECT_TRUE(status.ok() || status.code() == StatusCode::kInvalidArgument)
        << status.message() << text;
  }
  EXPECT_GT(compared, effort(3000) / 5);
}

}  // namespace
}  // namespace lwstune::testing
