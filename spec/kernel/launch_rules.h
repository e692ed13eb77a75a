// What a variant says of one candidate: the value of each expression, and its build options.
#pragma once

#include "spec/kernel/kernel_variant.h"
#include "spec/values/launch_geometry.h"

namespace lwstune::internal::inline spec {

// A candidate's parameters as the integers that expressions see, and the other way round.
Params indices_of(const KernelVariant& variant, const LaunchConfig& config);
LaunchConfig config_at(const KernelVariant& variant, const Params& indices,
                       const std::optional<LocalSize>& lws = {});

// The sizes, the parameters and the local size, by name.
Params variables_of(const KernelVariant& variant, const LaunchConfig& config);
// With the first value of each parameter, whatever the constraints say.
Params first_values(const KernelVariant& variant);

// Whether any expression uses it. The driver's own choice is then no candidate, since it cannot be
// known beforehand.
bool needs_local_size(const KernelVariant& variant, bool with_constraints = true);

// Both are empty if a size is not positive.
std::vector<size_t> sizes_of(const std::vector<Expression>& expressions, const Params& values);
std::optional<LocalSize> fixed_local_size(const KernelStage& stage, const Params& values);

// `required` is the kernel's own local size, for a later stage that is given none. Fails with
// kIllegalLaunch if a size is not positive.
NdRange range_of(const KernelVariant& variant, size_t stage, const LaunchConfig& config,
                 const std::optional<LocalSize>& required = {});

// The -D options of the parameters and the macros.
std::string define_options(const KernelVariant& variant, const Params& indices);

// Whether the variant allows it, leaving the device aside.
bool is_candidate(const KernelVariant& variant, const LaunchConfig& config);

// Whether an application must be told its count: it follows the candidate, or is scratch.
bool has_own_count(const KernelArg& arg);
// A database is shared, and a folder on this machine means nothing on another.
std::vector<std::string> shared_names(const KernelProgram& program);

// The suite's, with the values of any parameters that a function's hold.
std::string suite_options(const KernelVariant& variant, const Params& indices);
// All but the folders of headers.
std::string options_of(const KernelVariant& variant, const Params& indices);

// Without the options, the stages and the counts, which may follow the sizes.
Recipe outline_of_recipe(const KernelVariant& variant, const LaunchConfig& config);
Recipe recipe_of(const KernelVariant& variant, const LaunchConfig& config);

}  // namespace lwstune::internal::inline spec
