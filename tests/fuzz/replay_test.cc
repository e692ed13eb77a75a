// Runs the fuzz targets without libFuzzer, so that each change meets them.
#include <gtest/gtest.h>

#include "tests/fuzz/target.h"
#include "tests/support/mutate.h"

namespace lwstune::internal::fuzz {
namespace {

class Parser : public ::testing::TestWithParam<std::string> {
 protected:
  const Target& target_ = targets().at(GetParam());
};

// Otherwise their mutations would not get far.
TEST_P(Parser, AcceptsItsSeeds) {
  for (const std::string& seed : target_.seeds()) EXPECT_EQ(refusal_of(target_, seed), "") << seed;
}

TEST_P(Parser, FailsOnlyWithAnError) {
  for (const std::string& input : starting_inputs(GetParam()))
    EXPECT_NO_THROW(refusal_of(target_, input)) << input;
  const Seeds seeds = target_.seeds();
  testing::Random random(1);
  for (int i = 0; i < testing::effort(200); ++i) {
    const std::string input = testing::mutated(random.pick(seeds), random);
    EXPECT_NO_THROW(refusal_of(target_, input)) << input;
  }
}

std::vector<std::string> names() {
  std::vector<std::string> all;
  for (const auto& [name, target] : targets()) all.push_back(name);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Each, Parser, ::testing::ValuesIn(names()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace lwstune::internal::fuzz
