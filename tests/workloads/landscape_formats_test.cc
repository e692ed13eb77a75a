#include <gmock/gmock.h>

#include "formats/tuners/tuner_results.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

Landscape read(const std::string& text, std::string* warning = nullptr) {
  return parse_tuner_results(text, [&](const std::string& message) {
    ASSERT_NE(warning, nullptr) << message;
    *warning = message;
  });
}

// Laid out as Kernel Tuner does, up to where an interrupted run leaves it.
const std::string kCacheHead = R"({
"device_name": "d",
"tune_params_keys": [
"block",
"T"
],
"objective": "GB/s",
"cache": {)";
const std::vector<std::string> kCacheLines{
    R"("32,float": {"block": 32, "T": "float", "time": 0.5, "times": [0.4, 0.6], "compile_time": 70.5, "GB/s": NaN})",
    R"("64,float": {"block": 64, "T": "float", "compile_time": 20, "GB/s": "CompilationFailedConfig"})",
    R"("64,é": {"block": 64, "T": "é", "time": 0.25, "compile_time": 0, "more": {"a": true}})",
    R"("16,float": {"block": 16, "T": "float", "time": 1e+20})"};

std::string open_cache() {
  std::string text = kCacheHead;
  for (const std::string& line : kCacheLines) text += "\n" + line + ",";
  return text;
}

TEST(TunerResults, ACacheGivesItsParametersTimesAndFailures) {
  std::string text = open_cache();
  text.back() = '}';
  const Landscape landscape = read(text + "\n}");
  EXPECT_THAT(landscape.times_ms, ElementsAre(0.5, std::nullopt, 0.25, std::nullopt));
  EXPECT_THAT(landscape.builds_ms, ElementsAre(70.5, 20, 0, 0));
  EXPECT_EQ(landscape.candidates[0].params, (Params{{"block", 32}, {"T", 0}}));
  EXPECT_EQ(landscape.candidates[2].params, (Params{{"block", 64}, {"T", 1}}));
}

TEST(TunerResults, ACacheThatEndsAtAnyByteGivesItsWholeResults) {
  const std::string text = open_cache();
  for (size_t size = 1; size <= text.size(); ++size) {
    const size_t whole = std::ranges::count_if(kCacheLines, [&](const std::string& line) {
      return text.find(line) + line.size() <= size;
    });
    // A power cut can leave zeros at the end.
    for (const std::string& cut :
         {text.substr(0, size), text.substr(0, size) + std::string(9, 0)}) {
      std::string warning;
      if (whole == 0) {
        EXPECT_THAT(error_of([&] { read(cut); }),
                    HasSubstr(size < kCacheHead.size() ? "not whole" : "no result"));
      } else {
        EXPECT_EQ(read(cut, &warning).candidates.size(), whole) << size;
        EXPECT_THAT(warning, HasSubstr("not closed"));
      }
    }
  }
}

TEST(TunerResults, DamageBeforeTheEndIsNotTakenForAnInterruption) {
  std::string text = open_cache();
  text.erase(text.find(", \"GB/s\": \"Comp"), 1);
  EXPECT_THAT(error_of([&] { read(text); }), HasSubstr("line 10: not whole, valid JSON"));
}

TEST(TunerResults, TakeTheSameJsonAsGoogleBenchmarksResults) {
  const Landscape landscape = read(R"({"results": [ // a 5" screen
    {"configuration": {"T": "inf"}, /* " */ "times": {"runtimes": [1], "runtimes": [3]},
     "x": [nan, -inf, NaN, Infinity,],},]})");
  EXPECT_EQ(landscape.text_of("T", 0), "inf");
  EXPECT_THAT(landscape.times_ms, ElementsAre(3));
}

TEST(TunerResults, T4TimesAreInTheFilesUnit) {
  const Landscape landscape = read(R"({"results": [
    {"configuration": {"a": "4", "b": true}, "invalidity": "correct", "correctness": 1,
     "times": {"compilation_time": 8000, "runtimes": [1]},
     "measurements": [{"name": "l2", "value": 9}, {"name": "time", "unit": "", "value": 100}]},
    {"configuration": {"a": 8, "b": false}, "times": {"compilation": 500, "runtimes": [100, 300]}},
    {"configuration": {"a": 16}, "objectives": ["duration"], "times": {},
     "measurements": [{"name": "duration", "unit": "s", "value": [1, 2]}]}],
    "metadata": {"timeunit": "Microseconds"}})");
  EXPECT_THAT(landscape.times_ms,
              ElementsAre(Optional(DoubleEq(0.1)), Optional(DoubleEq(0.2)), 1500));
  EXPECT_THAT(landscape.builds_ms, ElementsAre(8, 0.5, 0));
  EXPECT_EQ(landscape.candidates[0].params, (Params{{"a", 4}, {"b", 1}}));
  EXPECT_EQ(landscape.candidates[2].params, (Params{{"a", 16}, {"b", 0}}));
}

TEST(TunerResults, T4BuildsAreInTheUnitOfTheRuntimes) {
  const auto file = [](const char* runtimes, const char* value, const char* unit) {
    return read(fmt::format(R"({{"results": [
      {{"configuration": {{"a": 1}}, "invalidity": "compile", "times": {{"compilation": 500000}}}},
      {{"configuration": {{"a": 2}}, "objectives": ["TotalDuration"],
       "times": {{"compilation_time": 1000000, "framework": 496000, "runtimes": {}}},
       "measurements": [{{"name": "TotalDuration", "value": {}, "unit": "{}"}}]}}]}})",
                            runtimes, value, unit));
  };
  for (const Landscape& landscape :
       {file("[4000]", "4000", "Microseconds"), file("[3900, 4100]", "0.004", "s"),
        file("[4000]", "4", "ms"), file("[4000]", "4000", "usec")}) {
    EXPECT_THAT(landscape.times_ms, ElementsAre(std::nullopt, Optional(DoubleEq(4))));
    EXPECT_THAT(landscape.builds_ms, ElementsAre(DoubleEq(500), DoubleEq(1000)));
    EXPECT_THAT(landscape.seconds, ElementsAre(DoubleEq(0.5), ::testing::DoubleNear(2, 0.005)));
  }
  EXPECT_THAT(file("[]", "4000", "ns").builds_ms, ElementsAre(DoubleEq(0.5), DoubleEq(1)));
  EXPECT_THAT(file("[4]", "4000", "us").builds_ms, ElementsAre(500000, 1000000));
}

TEST(TunerResults, AnotherMeasurementGivesT4ItsUnitOnlyByTheSameValue) {
  const auto file = [](int value) {
    return read(
        fmt::format(R"({{"results": [{{"configuration": {{"a": 1}}, "times": {{"runtimes": [2]}},
      "measurements": [{{"name": "other", "value": {}, "unit": "s"}}]}}]}})",
                    value));
  };
  EXPECT_THAT(file(2).times_ms, ElementsAre(2000));
  EXPECT_THAT(file(5).times_ms, ElementsAre(2));
}

TEST(TunerResults, AFailedT4ResultHasNoTimeHoweverItIsMarked) {
  const Landscape landscape = read(R"({"results": [
    {"configuration": {"a": 1}, "times": {"runtimes": [2]}},
    {"configuration": {"a": 2}, "times": {"runtimes": [1]}, "invalidity": "correctness"},
    {"configuration": {"a": 3}, "times": {"runtimes": [1]}, "invalidity": "correct", "correctness": 0},
    {"configuration": {"a": 4}, "times": {"runtimes": [1]}, "invalidity": "correct",
     "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]}]})");
  EXPECT_THAT(landscape.times_ms, ElementsAre(2, std::nullopt, std::nullopt, std::nullopt));
  EXPECT_TRUE(landscape.builds_ms.empty());
}

TEST(TunerResults, OtherFilesAreRefusedWithTheCause) {
  const std::string one = R"({"configuration": {"a": 1}, "times": {"runtimes": [2]}})";
  const std::vector<std::pair<std::string, std::string>> files{
      {R"({"results": [)" + one + ",", "cut short"},
      {R"({"results": [)" + one + R"(, {"times": {}}]})", "result 2: it has no 'configuration'"},
      {R"({"results": [)" + one + R"(], "metadata": {"timeunit": "cycles"}})", "\"cycles\" is not"},
      {R"({"results": [{"configuration": {}, "invalidity": "compile"}]})", "none of its 1 results"},
      {R"({"cache": {"1": {"time": 1}}})", "tune_params_keys"},
      {R"({"tune_params_keys": ["a"], "cache": {"1": {"time": 1}}})", "parameter 'a'"},
      {R"({"KernelSpecification": {}})", "T1 tuning problem"},
      {R"({"Metadata": {}, "Results": []})", "JSON_T4"},
      {R"({"results": )" + std::string(100000, '['), "nested deeper"},
      {"{}", "neither"}};
  for (const auto& file : files)
    EXPECT_THAT(error_of([&] { read(file.first); }), HasSubstr(file.second));
}

}  // namespace
}  // namespace lwstune::testing
