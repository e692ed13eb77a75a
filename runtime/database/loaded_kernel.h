// What a TunedKernel really is. The public class has no members, so that this one can grow.
#pragma once

#include "base/json.h"
#include "lwstune/tuned_kernel.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline runtime {

struct LoadedKernel final : TunedKernel {
  LoadedKernel(const LaunchConfig& winner, Recipe stored, const Json* family, std::string hash);

  // Writes what is the same at all sizes.
  void describe_build(KernelLaunch& launch) const;
  // Writes it all. False if it is past the limits of a KernelLaunch.
  bool describe(KernelLaunch& launch) const;

  std::string variant_name;
  Recipe recipe;
  const Json* family;  // null if it is not described
  std::string source_hash;
  std::map<std::string, std::string> value_texts;
  uint64_t serial;  // no two in a process have the same

 private:
  Params integers_;
  // As C takes them.
  std::vector<const char*> sources_;
  std::vector<lwstune_value> params_;
};

// Makes a winner what applications are given.
void add_what_follows(LaunchConfig& config, const Recipe& recipe);

}  // namespace lwstune::internal::inline runtime
