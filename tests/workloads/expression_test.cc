#include "spec/expression/expression.h"

#include <gmock/gmock.h>

#include "tests/support/mutate.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;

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

TEST(Expression, ComparisonsChain) {
  for (const auto& [text, value] :
       std::map<std::string, int64_t>{{"8 <= 2 * 2 <= 32", 0},
                                      {"8 <= 4 * 4 <= 32", 1},
                                      {"3 > 2 > 1", 1},
                                      {"2 == 2 == 2", 1},
                                      {"Z < 1 << 2 < 3", 0},
                                      {"(3 > 2) > 1", 0},
                                      {"Z < 1 == 2 < 3", 1},
                                      {"Z || max(0, 3 > 2 > 1)", 1},
                                      {"5 < 3 < 4 ? 7 : 1 < 2 < 3", 1}}) {
    EXPECT_EQ(evaluate(text), value) << text;
  }
  EXPECT_THAT(error_of([] { evaluate(std::string(100000, '(') + "1" + std::string(100000, ')')); }),
              HasSubstr("levels of parentheses"));
}

TEST(Expression, FollowsPython) {
  for (const auto& [text, value] :
       std::map<std::string, int64_t>{{"-7 // 2", -4},
                                      {"7 // -2 * 2", -8},
                                      {"2 ** 3 ** 2", 512},
                                      {"-2 ** 2", -4},
                                      {"2 ** -1 * 4", 2},
                                      {"not 1 == 2", 1},
                                      {"not Z and Z", 0},
                                      {"1 or Z and Z", 1},
                                      {"Z or 7", 7},
                                      {"3 and 5", 5},
                                      {"Z and N // Z", 0},
                                      {"1 if Z else 2 if Z else 3", 3},
                                      {"2 in [1, 2,]", 1},
                                      {"2 not in (1, 2)", 0},
                                      {"True + abs(-2)", 3},
                                      {"min(3, 2, 1)", 1},
                                      {"4 % (1.0 / 2) == 0", 1},
                                      {"floor(7 / 2.0) + log2(8)", 6}}) {
    EXPECT_EQ(evaluate(text), value) << text;
  }
}

TEST(Expression, AReleasedSuiteMayUseAKeywordAsAName) {
  EXPECT_EQ(Expression("not + in * or", {"not", "in", "or"})({{"not", 1}, {"in", 2}, {"or", 3}}),
            7);
}

TEST(Expression, AChoiceIsANumberOrAName) {
  NameScope scope;
  scope.add_variable("S", {0.5, 2}, ValueKind::kFraction);
  scope.add_variable("T", {text_code("int"), text_code("float4")}, ValueKind::kText);
  const Expression expression("3 / S * (4 if T == 'float4' else 2 * (T in [\"int\"]))", scope);
  EXPECT_EQ(expression({{"S", 0}, {"T", 1}}), 24);
  EXPECT_EQ(expression({{"S", 1}, {"T", 0}}), 3);
  EXPECT_FALSE(expression.at(std::array<int64_t, 2>{2, 0}));
}

TEST(Property, ADamagedExpressionIsRefusedOrEvaluated) {
  Random random(1);
  int evaluated = 0;
  for (int i = 0; i < effort(5000); ++i) {
    const std::string text = mutated(
        "min(N // 0x1f, 2.5e1f) ** -2 << 3 if not Z in [1, 'a'] else 1 < Z % 7 <= 9", random);
    evaluated += error_of([&] { evaluate(text); }) == "no error" ? 1 : 0;
  }
  EXPECT_GT(evaluated, 0);
  std::string doubling = "Z";
  for (int i = 0; i < 40; ++i) doubling.insert(0, "0 < (").append(") < 2");
  EXPECT_THAT(error_of([&] { evaluate(doubling); }), HasSubstr("limit"));
}

TEST(Expression, ForAFloatItKeepsFractions) {
  for (const auto& [text, value] : std::map<std::string, double>{{"1 / N", 0.125},
                                                                 {"-1.5f * N + .5", -11.5},
                                                                 {"1e30 / 0x10", 1e30 / 16},
                                                                 {"max(0.25, 1 / N)", 0.25},
                                                                 {"1 / N < 0.5 ? 2.5 : 0", 2.5},
                                                                 {"ceil_div(N, 3)", 3}}) {
    EXPECT_EQ(Expression(text, {"N"}, Arithmetic::kFloating).value({{"N", 8}}), value) << text;
  }
}

TEST(Expression, FailuresQuoteIt) {
  for (const auto& [text, reason] :
       std::map<std::string, std::string>{{"N / M", "unknown name 'M'"},
                                          {"N / Z", "divides by zero"},
                                          {"N % Z == 0", "divides by zero"},
                                          {"N * N", "2^53"},
                                          {"1.5 * 3", "the fraction 4.5"},
                                          {"2 ^ 3", "a power is **"},
                                          {"ceil(N / 4)", "ceil_div"},
                                          {"1 if N", "'else' is missing"},
                                          {"'a' + 1", "for a number"},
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
