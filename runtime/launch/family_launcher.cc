#include "runtime/launch/family_launcher.h"

#include <nlohmann/json.hpp>

#include "backends/opencl/enqueue.h"
#include "base/error.h"
#include "base/text.h"
#include "runtime/launch/baseline_guard.h"
#include "spec/kernel/baseline.h"
#include "spec/kernel/family.h"
#include "spec/kernel/launch_rules.h"

namespace lwstune::internal::inline runtime {
namespace {

// Sizes may never repeat.
constexpr size_t kMostKeptBaselines = 4096;

void require_local_memory(int64_t bytes, const DeviceLimits& device) {
  if (bytes > device.local_bytes)
    fail(StatusCode::kIllegalLaunch, "it needs {} bytes of local memory, and the device has {}",
         bytes, device.local_bytes);
}

}  // namespace

FamilyLauncher::Plan::Plan(const Json& family, const Params& sizes, const DeviceLimits& device,
                           const LaunchConfig& candidate)
    : formula(family, sizes, device, candidate),
      kernel(candidate, formula.outline(), &family, text_of(family, "source_hash")) {}

FamilyLauncher::FamilyLauncher(const Database& database, std::string_view name, SourceBundle source,
                               ProgramCache& programs)
    : name_(name),
      device_(programs.device()),
      programs_(families_named(database, name), std::move(source), programs),
      holders_(holders_of(database, device_.id, programs_.forms())) {
  if (holders_.devices.empty()) reject("the database has no winner for it that is well-formed");
  family_ = *holders_.devices[0].forms.begin();
}

ChosenLaunch FamilyLauncher::choose(std::span<const lwstune_value> sizes, KernelLaunch& launch) {
  const Params by_name = named(sizes);
  const std::string config_id = kernel_config_id(name_, by_name);
  if (const std::optional<ChosenLaunch> own = choose_own(config_id, launch)) return *own;
  if (const std::optional<ChosenLaunch> offered = choose_among_offers(config_id, by_name, launch))
    return *offered;
  try {
    return {&follow_baseline(by_name, launch)};
  } catch (const Error& error) {
    if (error.code() == StatusCode::kBuildFailed) throw;
    fail(error.code(), "the baseline at {}: {}", sizes_text(by_name), error.what());
  }
}

// As it was stored, with no rule worked out again.
std::optional<ChosenLaunch> FamilyLauncher::choose_own(const std::string& config_id,
                                                       KernelLaunch& launch) {
  if (holders_.kind != FamilyHolders::Kind::kThisDevice) return std::nullopt;
  const FamilyOnDevice& own = holders_.devices[0];
  ChosenLaunch chosen{.match = Match::kSelected};
  StoredSelector::Sizes sizes;
  if (const auto tuned = own.winners.find(config_id); tuned != own.winners.end()) {
    chosen.match = tuned->second.driver_changed ? Match::kStale : Match::kExact;
    if (!tuned->second.winner->kernel->describe(launch)) return std::nullopt;
  } else if (own.selector == nullptr || !own.selector->read_sizes(config_id, sizes) ||
             own.selector->choose(sizes, launch) == nullptr) {
    return std::nullopt;
  }
  const Status status =
      to_status([&] { chosen.build = &build_and_fit(launch, chosen.match == Match::kExact); });
  return status.ok() ? std::optional(chosen) : std::nullopt;
}

Params FamilyLauncher::named(std::span<const lwstune_value> sizes) const {
  Params by_name;
  for (const lwstune_value& size : sizes) by_name[size.name] = size.value;
  const auto takes_them = [&](const Json* family) {
    const auto is_named = [](const Json& name, const auto& size) { return name == size.first; };
    return std::ranges::equal(member(*family, "sizes"), by_name, is_named);
  };
  if (sizes.size() == by_name.size() && std::ranges::any_of(programs_.forms(), takes_them))
    return by_name;
  const std::vector<std::string> names = member(*family_, "sizes");
  reject("it takes {}", names.empty() ? "no sizes" : "the sizes " + join(names, ", "));
}

std::optional<ChosenLaunch> FamilyLauncher::choose_among_offers(const std::string& config_id,
                                                                const Params& sizes,
                                                                KernelLaunch& launch) {
  if (holders_.kind == FamilyHolders::Kind::kUnrelatedDevice) return std::nullopt;
  FamilyBuild* build = nullptr;
  const auto fits = [&](const Json& family, const LaunchConfig& candidate) {
    return to_status([&] { build = &follow(family, candidate, sizes, launch); }).ok();
  };
  // Where only its local size is too much, the suite may let the driver choose one.
  const TakeCandidate take = [&](const Json& family, const LaunchConfig& candidate) {
    return fits(family, candidate) || (candidate.lws && fits(family, setting_of(candidate)));
  };
  for (const FamilyOnDevice& holder : holders_.devices) {
    if (!offer_candidates(holder, config_id, take)) continue;
    if (holders_.kind == FamilyHolders::Kind::kThisDevice) return {{build, Match::kSelected}};
    return {{build, Match::kNearest, holder.device.name.c_str()}};
  }
  return std::nullopt;
}

FamilyBuild& FamilyLauncher::build_and_fit(KernelLaunch& launch, bool was_tuned_here) {
  const auto& tuned = *static_cast<const LoadedKernel*>(launch.internal);
  FamilyBuild& build = programs_.build(*tuned.family, tuned.variant_name, launch.options);
  if (launch.stage_count != build.stages().size()) reject("its entry does not fit its family");
  for (size_t i = 0; i < launch.stage_count; ++i) {
    lwstune_stage& stage = launch.stages[i];
    KernelLimits limits = build.stages()[i].limits;
    if (was_tuned_here ||
        (build.has_large_groups() && holders_.kind == FamilyHolders::Kind::kThisDevice))
      limits = with_device_group_limit(limits, device_);
    if (stage.local[0] == 0 && limits.required) std::ranges::copy(*limits.required, stage.local);
    const NdRange range = range_in(stage);
    require_legal(range, limits);
    require_legal(range, with_device_group_limit({0, limits.max_item_sizes}, device_));
    require_local_memory(build.stages()[i].local_bytes, device_.limits);
  }
  return build;
}

FamilyBuild& FamilyLauncher::follow(const Json& family, const LaunchConfig& candidate,
                                    const Params& sizes, KernelLaunch& launch) {
  const Plan& plan = *plans_.get(std::pair(&family, candidate), [&] {
    return std::make_unique<Plan>(family, sizes, device_.limits, candidate);
  });
  SizeValues values;
  for (const auto& [name, size] : sizes) values.push_back(size);
  if (!plan.formula.evaluate(values, launch))
    fail(StatusCode::kIllegalLaunch, "{} breaks a constraint or a limit", to_string(candidate));
  plan.kernel.describe_build(launch);
  FamilyBuild& build = build_and_fit(launch, false);
  for (size_t i = 0; i < launch.stage_count; ++i) {
    require_local_memory(
        build.stages()[i].local_bytes + plan.formula.local_argument_bytes(i, values),
        device_.limits);
  }
  return build;
}

FamilyBuild& FamilyLauncher::follow_baseline(const Params& sizes, KernelLaunch& launch) {
  std::unique_lock lock(baselines_mutex_);
  if (const auto known = baselines_.find(sizes); known != baselines_.end()) {
    const LaunchConfig baseline = known->second;
    lock.unlock();
    return follow(*family_, baseline, sizes, launch);
  }
  lock.unlock();
  require_sound_baseline(holders_.devices, sizes);
  Status first_failure;
  for (const Json& described : member(*family_, "variants")) {
    FamilyBuild* build = nullptr;
    const Status status = to_status([&] {
      const KernelVariant variant = parse_described_variant(described, sizes, device_.limits);
      const LaunchConfig baseline = baseline_of(variant, device_.limits, [&](const auto& setting) {
        const std::string options = options_of(variant, indices_of(variant, setting));
        return programs_.build(*family_, variant.name, options).stages().at(0).limits;
      });
      build = &follow(*family_, baseline, sizes, launch);
      const std::lock_guard keeping(baselines_mutex_);
      if (baselines_.size() == kMostKeptBaselines) baselines_.clear();
      baselines_.emplace(sizes, baseline);
    });
    if (status.ok()) return *build;
    if (first_failure.ok()) first_failure = status;
  }
  throw Error(first_failure.code(), first_failure.message());
}

void FamilyLauncher::build_all() {
  const FamilyOnDevice& holder = holders_.devices[0];
  KernelLaunch launch;
  std::optional<Error> failure;
  bool has_any = false;
  for (const auto& [config_id, tuned] : holder.winners) {
    const Params sizes = sizes_in_id(*tuned.winner->family, config_id).value_or(Params{});
    std::vector<lwstune_value> values;
    for (const auto& [name, size] : sizes) values.push_back({name.c_str(), size});
    const std::optional<Error> error = failure_of([&] { choose(values, launch); });
    has_any = has_any || !error;
    if (!failure) failure = error;
  }
  // get() passes over what does not fit, so only nothing at all is a failure.
  if (failure && !has_any) throw Error(*failure);
  const StoredSelector* selector = holder.selector;
  if (selector == nullptr || holders_.kind == FamilyHolders::Kind::kUnrelatedDevice) return;
  for (const LaunchFormula& formula : selector->loaded().formulas()) {
    if (!formula.has_fixed_options()) continue;
    std::ignore = to_status([&] {
      programs_.build(selector->family(), formula.choice().variant, formula.outline().options);
    });
  }
}

}  // namespace lwstune::internal::inline runtime
