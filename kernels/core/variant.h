// A variant is one implementation of one case, with the knobs that the tuner may turn. Knobs mean
// the same for every shape, so that a winner can be lent to a similar case.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

struct Knob {
  std::string name;
  std::vector<int64_t> values;
};

template <class Plan>
struct Variant {
  LaunchConfig preferred;  // always legal; also holds the variant's name
  std::vector<Knob> knobs;
  // Takes one listed value for each knob. Empty where they do not go together.
  std::function<std::optional<Plan>(const Params&)> plan;
};

// The variants that apply to a case. The first one's preferred configuration is the default.
template <class Plan>
using Variants = std::vector<Variant<Plan>>;

std::vector<Params> all_settings(const std::vector<Knob>& knobs);

// The values among `values` that lie in [least, most].
std::vector<int64_t> between(const std::vector<int64_t>& values, int64_t least, int64_t most);

// These fail with kIllegalLaunch.
void check_setting(const std::vector<Knob>& knobs, const LaunchConfig& config);
[[noreturn]] void fail_no_variant(const std::string& name, const std::vector<std::string>& known);
[[noreturn]] void fail_no_plan(const LaunchConfig& config);

template <class Plan>
const Variant<Plan>& variant_named(const Variants<Plan>& space, const std::string& name) {
  std::vector<std::string> known;
  for (const Variant<Plan>& variant : space) {
    if (variant.preferred.variant == name) return variant;
    known.push_back(variant.preferred.variant);
  }
  fail_no_variant(name, known);
}

template <class Plan>
Plan plan_for(const Variants<Plan>& space, const LaunchConfig& config) {
  const Variant<Plan>& variant = variant_named(space, config.variant);
  check_setting(variant.knobs, config);
  std::optional<Plan> plan = variant.plan(config.params);
  if (!plan) fail_no_plan(config);
  return *std::move(plan);
}

}  // namespace lwstune::internal
