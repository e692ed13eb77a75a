// Chooses and builds the launches of one family, for one source and one device. Thread-safe.
#pragma once

#include "runtime/database/family_lookup.h"
#include "runtime/database/loaded_kernel.h"
#include "runtime/launch/family_programs.h"

namespace lwstune::internal::inline runtime {

struct ChosenLaunch {
  FamilyBuild* build = nullptr;
  Match match = Match::kDefault;
  const char* borrowed_from = nullptr;
};

class FamilyLauncher {
 public:
  FamilyLauncher(const Database& database, std::string_view name, SourceBundle source,
                 ProgramCache& programs);

  // As KernelCache::get() describes it.
  ChosenLaunch choose(std::span<const lwstune_value> sizes, KernelLaunch& launch);
  void build_all();

 private:
  // A candidate as this device would run it.
  struct Plan {
    Plan(const Json& family, const Params& sizes, const DeviceLimits& device,
         const LaunchConfig& candidate);
    LaunchFormula formula;
    LoadedKernel kernel;
  };

  Params named(std::span<const lwstune_value> sizes) const;
  // These fail if the launch does not build, or does not fit the device or its kernels.
  FamilyBuild& build_and_fit(KernelLaunch& launch, bool was_tuned_here);
  FamilyBuild& follow(const Json& family, const LaunchConfig& candidate, const Params& sizes,
                      KernelLaunch& launch);
  FamilyBuild& follow_baseline(const Params& sizes, KernelLaunch& launch);
  std::optional<ChosenLaunch> choose_own(const std::string& config_id, KernelLaunch& launch);
  std::optional<ChosenLaunch> choose_among_offers(const std::string& config_id, const Params& sizes,
                                                  KernelLaunch& launch);

  std::string name_;
  const ClDevice& device_;
  FamilyPrograms programs_;
  FamilyHolders holders_;
  const Json* family_ = nullptr;  // whose baseline counts
  Memo<std::pair<const Json*, LaunchConfig>, std::unique_ptr<Plan>> plans_;
  std::mutex baselines_mutex_;
  std::map<Params, LaunchConfig> baselines_;
};

}  // namespace lwstune::internal::inline runtime
