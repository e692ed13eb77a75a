#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "formats/t1/python/translate.h"
#include "spec/expression/expression.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::HasSubstr;

std::string random_expression(std::mt19937_64& random, int depth) {
  static const std::vector<std::string> kLeaves{"A", "B", "A", "B", "2", "3", "-1", "0.5", "True"};
  static const std::vector<std::string> kForms{"@ + @",
                                               "@ - @",
                                               "@ * @",
                                               "@ / @",
                                               "@ // @",
                                               "@ % @",
                                               "@ ** 2",
                                               "@ & @",
                                               "@ | @",
                                               "@ ^ @",
                                               "@ << 2",
                                               "@ >> 1",
                                               "-@",
                                               "~@",
                                               "(not @)",
                                               "@ or @",
                                               "@ and @",
                                               "@ < @ == @",
                                               "@ != @",
                                               "@ >= @",
                                               "(@ if @ else @)",
                                               "(@)",
                                               "(@)",
                                               "int(@)",
                                               "round(@)",
                                               "abs(@)",
                                               "bool(@)",
                                               "math.ceil(@)",
                                               "floor(@)",
                                               "min(@, @, @)",
                                               "max([@, @])",
                                               "(@ in (1, B))",
                                               "(@ not in range(3))",
                                               "[4, 5][@ > 1]",
                                               "max(A)",
                                               "sum(@ * k for k in range(3))"};
  if (depth == 0) return kLeaves[random() % kLeaves.size()];
  std::string text;
  for (const char c : kForms[random() % kForms.size()])
    text += c == '@' ? random_expression(random, static_cast<int>(random() % depth))
                     : std::string(1, c);
  return text;
}

TEST(PythonExpression, ASuitesExpressionHasTheSameValue) {
  const python::Names names{.parameters = {{"A", {-7, 0, 2, 5}}, {"B", {1, 4, 6}}}};
  std::mt19937_64 random(1);
  size_t compared = 0;
  for (int i = 0; i < 1500; ++i) {
    const std::string text = random_expression(random, 3);
    const python::Node node = python::parse(text);
    std::string ours;
    // A part that Python never reaches may be wrong for every candidate.
    if (!to_status([&] { ours = python::translate(node, names); }).ok()) continue;
    const Expression value(ours, {"A", "B"});
    const Expression size(python::translate_size(node, names), {"A", "B"});
    for (const int64_t a : names.parameters.at("A")) {
      for (const int64_t b : names.parameters.at("B")) {
        double expected = 0;
        if (!to_status([&] {
               expected = python::evaluate(node, names, {{"A", a}, {"B", b}});
             }).ok())
          continue;
        const Params values{{"A", a}, {"B", b}};
        ASSERT_NEAR(value.value(values), expected, 1e-9)
            << text << " as " << ours << " at " << a << ", " << b;
        ASSERT_EQ(size(values), static_cast<int64_t>(expected)) << text;
        ++compared;
      }
    }
  }
  EXPECT_GT(compared, 14000);
}

TEST(PythonExpression, WhatIsNotSupportedOrTooLargeIsRefused) {
  const std::vector<std::pair<std::string, std::string>> texts{
      {"__import__('os')", "function __import__ with 1 argument is not supported"},
      {"[x for x in y]", "the name 'y' is unknown"},
      {"1 && 2", "Python has and, or and not"},
      {"[1, 2", "']' is missing"},
      {"1 2", "'2' is not expected"},
      {"16x", "16x is not a number"},
      {"1 // 0", "divides by zero"},
      {"9 ** 9 ** 9", "64 bits"},
      {"1 << 64", "64 bits"},
      {"range(10 ** 12)", "limit of 1000000"},
      {"[0] * 10 ** 12", "limit of 1000000"},
      {"[0 for a in range(9999) for b in [range(9999)] if 0]", "steps"},
      {join(std::vector<int64_t>(5000, 1), " < "), "operators in a row"},
      {std::string(5000, '('), "nested"}};
  for (const auto& text : texts) {
    EXPECT_THAT(error_of([&] { python::evaluate(python::parse(text.first), {}); }),
                HasSubstr(text.second));
  }
}

}  // namespace
}  // namespace lwstune::testing
