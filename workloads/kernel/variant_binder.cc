#include "workloads/kernel/variant_binder.h"

#include <algorithm>

#include "base/error.h"
#include "spec/kernel/launch_rules.h"

namespace lwstune::internal::inline workloads {
namespace {

// Where the first setting cannot run, this many are tried in their order, and then random ones: the
// fault may lie in the parameter that changes last.
constexpr size_t kNextSettings = 4;
constexpr size_t kRandomSettings = 24;

}  // namespace

VariantBinder::VariantBinder(KernelVariant variant) : variant_(std::move(variant)) {
  for (size_t i = 0; i < variant_.args.size(); ++i)
    argument_names_.push_back(argument_label(i, variant_.args[i].name));
}

std::vector<LaunchConfig> VariantBinder::other_settings(const KernelSpace& space,
                                                        const LaunchConfig& first) {
  std::vector<LaunchConfig> settings;
  const auto add = [&](const Point& point) {
    LaunchConfig config = space.config_of(point);
    if (setting_of(config) != setting_of(first) &&
        std::ranges::count(settings, setting_of(config), setting_of) == 0)
      settings.push_back(std::move(config));
    return settings.size() < kNextSettings;
  };
  space.for_each(add);
  std::mt19937_64 random(0);  // NOLINT(cert-msc51-cpp): every run must have the same baseline
  for (const Point& point : space.sample(kRandomSettings, random)) {
    Point left_to_driver = point;
    std::fill(left_to_driver.end() - 3, left_to_driver.end(), 0);
    add(space.contains(left_to_driver) ? left_to_driver : point);
  }
  return settings;
}

LaunchConfig VariantBinder::first_that_builds(
    const std::function<void(const LaunchConfig&)>& build) const {
  const KernelSpace settings(variant_, {.ignores_launch = true});
  LaunchConfig first = settings.first();
  const std::optional<Error> failure =
      failure_of([&] { variant_.within_stage(0, [&] { build(first); }); });
  if (!failure) return first;
  if (failure->code() == StatusCode::kBuildFailed) {
    for (const LaunchConfig& other : other_settings(settings, first)) {
      if (try_build(other).ok()) return other;
    }
  }
  throw Error(*failure);
}

LaunchConfig VariantBinder::setting_like(const LaunchConfig& baseline) const {
  Params indices = indices_of(variant_, baseline);
  for (const Parameter& parameter : variant_.params) {
    if (!is_macro(parameter) || !indices.contains(parameter.name))
      indices[parameter.name] = parameter.values.front();
  }
  return config_at(variant_, indices);
}

}  // namespace lwstune::internal::inline workloads
