// What a TunedKernel really is. The public class has no members, so that this one can grow.
#pragma once

#include "lwstune/tuned_kernel.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline runtime {

struct LoadedKernel final : TunedKernel {
  LoadedKernel(std::string variant, Recipe stored);

  std::string variant_name;
  Recipe recipe;
  std::map<std::string, std::string> value_texts;
};

}  // namespace lwstune::internal::inline runtime
