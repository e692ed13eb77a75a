// What a TunedKernel really is. The public class has no members, so that this one can grow.
#pragma once

#include "base/json.h"
#include "lwstune/tuned_kernel.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline runtime {

struct LoadedKernel final : TunedKernel {
  LoadedKernel(const LaunchConfig& winner, Recipe stored, const Json* family, std::string hash);

  std::string variant_name;
  Recipe recipe;
  const Json* family;  // null if it is not described
  std::string source_hash;
  std::map<std::string, std::string> value_texts;
  uint64_t serial;  // no two in a process have the same
};

}  // namespace lwstune::internal::inline runtime
