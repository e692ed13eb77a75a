// A space that is asked must agree with one that is listed by brute force.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <set>

#include "spec/kernel/kernel_description.h"
#include "spec/kernel/kernel_space.h"
#include "spec/kernel/launch_rules.h"
#include "tests/support/random_case.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

using namespace internal;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

KernelVariant described(const Json& fields) {
  Json item = {{"source", written("k.cl", "kernel void k(global float* y) {}")},
               {"kernel", "k"},
               {"sizes", {{"N", 64}}},
               {"global", Json::array({"N"})},
               {"local", Json::array({1})},
               {"args", Json::array({{{"type", "f32"}, {"count", "N"}, {"role", "out"}}})}};
  item.merge_patch(fields);
  return parse_kernel_description(item, {"/"}).variants.at(0);
}

KernelSpace space_of(const Json& fields) {
  return {described(fields), {.device = {64, {64, 64, 64}}}};
}

std::vector<Point> listed(const Space& space) {
  std::vector<Point> points;
  space.for_each([&](const Point& point) {
    points.push_back(point);
    return true;
  });
  return points;
}

// P0, P1 and so on, each from 1 to `values`.
Json parameters(int count, int values) {
  Json params;
  for (int i = 0; i < count; ++i) {
    for (int value = 1; value <= values; ++value) params[fmt::format("P{}", i)].push_back(value);
  }
  return params;
}

Json random_constraints(Random& random) {
  Json constraints = Json::array();
  for (int64_t count = random.between(0, 4); count > 0; --count) {
    const auto name = [&] { return fmt::format("P{}", random.between(0, 4)); };
    const std::string left = name() + random.pick<std::string>({" * ", " + ", " % "}) + name();
    const auto relation = random.pick<std::string>({" <= ", " > ", " != ", " == "});
    constraints.push_back(left + relation + random.pick<std::string>({name(), "2", "N / 16"}));
  }
  return constraints;
}

// In the order of the values, with the last parameter changing fastest.
std::vector<Params> brute_force(const KernelVariant& description) {
  std::vector<Params> found;
  for (int64_t i = 0; i < 1024; ++i) {
    LaunchConfig config{"k", {}, LocalSize{1, 1, 1}};
    for (int p = 0; p < 5; ++p) config.params[fmt::format("P{}", p)] = 1 + (i >> (8 - 2 * p) & 3);
    if (is_candidate(description, config)) found.push_back(config.params);
  }
  return found;
}

TEST(Property, ASpaceHasExactlyTheSettingsThatMeetItsConstraints) {
  Random random(1);
  std::mt19937_64 draws(1);
  int empty = 0;
  for (int round = 0; round < effort(300); ++round) {
    const Json fields = {{"params", parameters(5, 4)}, {"constraints", random_constraints(random)}};
    SCOPED_TRACE(fields["constraints"].dump());
    const std::vector<Params> wanted = brute_force(described(fields));
    const KernelSpace space = space_of(fields);
    if (wanted.empty()) {
      ++empty;
      EXPECT_THAT(error_of([&] { space.first(); }), HasSubstr("no combination"));
      continue;
    }
    EXPECT_EQ(space.first().params, wanted.front());
    EXPECT_TRUE(space.size().is_exact);
    EXPECT_EQ(space.size().candidates, wanted.size());
    const std::vector<Point> points = listed(space);
    std::vector<Params> found;
    found.reserve(points.size());
    for (const Point& point : points) found.push_back(space.config_of(point).params);
    std::ranges::sort(found);
    ASSERT_EQ(found, wanted);

    const Point drawn = space.random(draws).value_or(Point{});
    ASSERT_THAT(points, ::testing::Contains(drawn));
    for (const Point& neighbour : space.neighbours(drawn)) {
      EXPECT_NE(neighbour, drawn);
      EXPECT_EQ(std::ranges::count(points, neighbour), 1);
    }
  }
  EXPECT_GT(empty, 0);
  EXPECT_LT(empty, effort(150));
}

TEST(Space, DrawsEveryCandidateAboutAsOften) {
  const KernelSpace space = space_of({{"params", parameters(2, 8)}, {"constraints", {"P1 <= P0"}}});
  std::mt19937_64 random(1);
  std::map<Point, int> counts;
  for (int i = 0; i < 36 * 200; ++i) ++counts[space.random(random).value_or(Point{})];
  EXPECT_EQ(counts.size(), 36);
  for (const auto& [point, count] : counts) EXPECT_NEAR(count, 200, 60);
}

TEST(Space, ParametersThatAreTiedMoveTogether) {
  const KernelSpace space = space_of({{"params", parameters(2, 4)}, {"constraints", {"P0 == P1"}}});
  EXPECT_THAT(space.neighbours({0, 1, 1, 1, 1, 1}), ::testing::Contains(Point{0, 2, 2, 1, 1, 1}));
}

TEST(Space, ATrillionSettingsAreCountedAndDrawnFrom) {
  EXPECT_EQ(space_of({{"params", parameters(12, 10)}}).size().candidates, 1e12);

  // Each sum is as likely as its mirror image, so just half are odd.
  const KernelSpace linked =
      space_of({{"params", parameters(12, 10)},
                {"constraints",
                 {"(P0 + P1 + P2 + P3 + P4 + P5 + P6 + P7 + P8 + P9 + P10 + P11) % 2 == 1"}}});
  EXPECT_FALSE(linked.size().is_exact);
  EXPECT_NEAR(linked.size().candidates, 5e11, 5e10);
  std::mt19937_64 random(1);
  std::set<int64_t> first_values;
  for (const Point& point : linked.sample(200, random)) {
    EXPECT_TRUE(linked.contains(point));
    first_values.insert(point[1]);
  }
  EXPECT_EQ(first_values.size(), 10);
}

TEST(Space, TheConstraintThatLeavesNothingIsNamed) {
  const auto error = [](const std::vector<std::string>& constraints) {
    return error_of([&] {
      space_of({{"params", parameters(12, 10)}, {"constraints", constraints}}).first();
    });
  };
  EXPECT_THAT(error({"P0 < P1", "P11 > 10", "P2 < P3"}),
              AllOf(HasSubstr("'P11 > 10'"), Not(HasSubstr("together"))));
  EXPECT_THAT(error({"P0 < P11", "P2 < P3", "P11 < P0", "P4 > 0"}),
              HasSubstr("'P11 < P0' together with the constraints before it"));
}

TEST(Space, ADivisionByZeroIsAMistakeOnlyWhereNoConstraintRulesItOut) {
  const auto count = [](const std::vector<std::string>& constraints) {
    return space_of({{"params", parameters(2, 4)}, {"constraints", constraints}}).size().candidates;
  };
  EXPECT_EQ(count({"N % (P0 - 1) == 0", "P0 > P1"}), 3);
  EXPECT_THAT(error_of([&] { count({"N % (P0 - 1) == 0"}); }), HasSubstr("divides by zero"));
}

}  // namespace
}  // namespace lwstune::testing
