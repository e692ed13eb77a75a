#include "kernels/core/variant.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal {

std::vector<Params> all_settings(const std::vector<Knob>& knobs) {
  std::vector<Params> settings(1);
  for (const Knob& knob : knobs) {
    std::vector<Params> extended;
    for (const Params& setting : settings) {
      for (const int64_t value : knob.values) extended.emplace_back(setting)[knob.name] = value;
    }
    settings = std::move(extended);
  }
  return settings;
}

std::vector<int64_t> between(const std::vector<int64_t>& values, int64_t least, int64_t most) {
  std::vector<int64_t> kept = values;
  std::erase_if(kept, [&](int64_t value) { return value < least || value > most; });
  return kept;
}

void check_setting(const std::vector<Knob>& knobs, const LaunchConfig& config) {
  std::vector<std::string> names;
  for (const Knob& knob : knobs) {
    const auto given = config.params.find(knob.name);
    if (given == config.params.end() || std::ranges::count(knob.values, given->second) == 0) {
      fail(StatusCode::kIllegalLaunch, "for this case, '{}' of variant '{}' must be one of {}",
           knob.name, config.variant, join(knob.values, ", "));
    }
    names.push_back(knob.name);
  }
  for (const auto& [name, value] : config.params) {
    if (std::ranges::count(names, name) == 0) {
      fail(StatusCode::kIllegalLaunch, "variant '{}' has no parameter '{}'; it has {}",
           config.variant, name, names.empty() ? "none" : join(names, ", "));
    }
  }
}

void fail_no_variant(const std::string& name, const std::vector<std::string>& known) {
  fail(StatusCode::kIllegalLaunch, "no variant '{}' applies to this case and device; these do: {}",
       name, join(known, ", "));
}

void fail_no_plan(const LaunchConfig& config) {
  fail(StatusCode::kIllegalLaunch, "'{}' does not fit this case and device", to_string(config));
}

}  // namespace lwstune::internal
