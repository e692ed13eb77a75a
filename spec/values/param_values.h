// A candidate's parameters, whatever their types.
#pragma once

#include <vector>

#include "lwstune/kernel_launch.h"
#include "lwstune/launch_config.h"

namespace lwstune::internal::inline spec {

// "16", "0.5", "true" or "float4".
std::string value_text(const ParamValue& value);
// The same for a fraction, without allocating. Returns its end.
char* write_fraction(double value, char* to);
// "-DNAME=VALUE", as one word.
std::string define_option(const std::string& name, const ParamValue& value);

void set_param(LaunchConfig& config, const std::string& name, const ParamValue& value);
std::optional<ParamValue> param_of(const LaunchConfig& config, const std::string& name);
ParamValues all_params(const LaunchConfig& config);

// A later stage's local size is searched through parameters of its own: "stage2.lws_x". No macro
// can have such a name. The first is 0 where the driver chooses.
std::string local_size_parameter(size_t stage, size_t axis);
// Empty where the driver chooses.
std::vector<int64_t> searched_local_size(size_t stage, const Params& params);
// For people: each of those local sizes is one value, as in "stage2.lws=8x8".
ParamValues shown_params(const LaunchConfig& config);

// Without its local size. Candidates of one setting share a build.
inline LaunchConfig setting_of(LaunchConfig config) {
  config.lws.reset();
  return config;
}

// Without any later stage's either: all that the compiler sees.
LaunchConfig build_of(LaunchConfig config);

constexpr size_t kMaxStages = LWSTUNE_MAX_STAGES;

}  // namespace lwstune::internal::inline spec
