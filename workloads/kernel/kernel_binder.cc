#include "workloads/kernel/kernel_binder.h"

#include <algorithm>

#include "spec/kernel/case_lint.h"
#include "spec/kernel/launch_rules.h"
#include "workloads/kernel/cl_variant_binder.h"
#include "workloads/kernel/function_binder.h"
#include "workloads/kernel/variants_space.h"

namespace lwstune::internal::inline workloads {

KernelBinder::KernelBinder(KernelDescription description, Target& target)
    : case_(std::move(description)) {
  add_variants(target);
  choose_baseline();
  if (const std::optional<KernelVariant>& reference = case_.reference) {
    reference->within([&] {
      reference_ = make_binder(*reference,
                               baseline_.variant == reference->name
                                   ? baseline_
                                   : KernelSpace(*reference, {.ignores_launch = true}).first(),
                               target);
    });
  }
}

std::unique_ptr<VariantBinder> KernelBinder::make_binder(
    const KernelVariant& variant, const std::optional<LaunchConfig>& baseline,
    Target& target) const {
  if (variant.is_function())
    return std::make_unique<FunctionBinder>(variant, baseline, case_.family_hash, *target.host());
  if (baseline) return std::make_unique<ClVariantBinder>(variant, *baseline, *target.opencl());
  return std::make_unique<ClVariantBinder>(variant, *target.opencl());
}

void KernelBinder::add_variants(Target& target) {
  for (const KernelVariant& variant : case_.variants) {
    const std::optional<Error> failure = failure_of(
        [&] { variant.within([&] { variants_.push_back(make_binder(variant, {}, target)); }); });
    if (!failure) continue;
    const StatusCode code = failure->code();
    if (code != StatusCode::kBuildFailed && code != StatusCode::kOutOfMemory &&
        code != StatusCode::kIllegalLaunch)
      throw Error(*failure);
    left_out_.push_back(*failure);
  }
  if (!variants_.empty()) return;
  // The compiler's log says most. A case is skipped where one that may be right lacks its images.
  for (const StatusCode code : {StatusCode::kBuildFailed, StatusCode::kOutOfMemory}) {
    const auto found = std::ranges::find(left_out_, code, &Error::code);
    if (found != left_out_.end()) throw Error(*found);
  }
  reject(left_out_.front().diagnostic());
}

// If none can run, the first stays, so that its failure is reported.
void KernelBinder::choose_baseline() {
  const LaunchConfig first = baseline_ = variants_.front()->first();
  const auto status_of = [this](const LaunchConfig& config) {
    return to_status([&] { bind(config); });
  };
  const Status why = status_of(first);
  if (why.ok() && case_.skipped_baselines == 0) return;
  size_t usable = 0;
  const auto takes = [&](const LaunchConfig& other) {
    if (!status_of(other).ok() || usable++ < case_.skipped_baselines) return false;
    why_not_first_ = fmt::format("the first setting ({}) cannot run, so the baseline is {}: {}",
                                 to_string(first), to_string(other),
                                 why.ok() ? case_.why_skipped : why.message());
    baseline_ = other;
    return true;
  };
  if (std::ranges::any_of(variants_, takes, &VariantBinder::first)) return;
  for (const auto& variant : variants_) {
    if (std::ranges::any_of(variant->fallbacks(), takes)) return;
  }
  if (case_.skipped_baselines > 0) reject("no other setting can run");
}

std::string KernelBinder::buffer_name(size_t slot) const {
  for (const auto& binder : variants_) {
    const std::vector<KernelArg>& args = binder->variant().args;
    for (size_t i = 0; i < args.size(); ++i) {
      if (args[i].has_buffer() && args[i].slot == slot) return binder->argument_names()[i];
    }
  }
  return "a buffer of the reference";
}

bool KernelBinder::uses_buffer(size_t slot) const {
  const auto uses = [&](const std::unique_ptr<VariantBinder>& binder) {
    return std::ranges::any_of(binder->variant().args, [&](const KernelArg& arg) {
      return arg.has_buffer() && arg.slot == slot;
    });
  };
  return std::ranges::any_of(variants_, uses) || (reference_ && uses(reference_));
}

ElementLayout KernelBinder::members_to_compare(size_t slot) const {
  return variants_.front()->members_to_compare(slot).value_or(case_.buffers[slot].element);
}

std::vector<Diagnostic> KernelBinder::warnings() const {
  std::vector<Diagnostic> warnings;
  const auto add = [&](const KernelVariant& variant, const std::vector<Diagnostic>& found) {
    for (const Diagnostic& one : found) warnings.push_back(one.within(variant.context));
  };
  const auto check_types = [&](const std::unique_ptr<VariantBinder>& binder) {
    binder->variant().within([&] { add(binder->variant(), binder->check_typedefs()); });
  };
  for (const auto& binder : variants_) {
    const KernelVariant& variant = binder->variant();
    for (const std::string& text : lint_variant(variant)) add(variant, {Diagnostic{text}});
    if (variant.default_local_size && binder->first().lws != variant.default_local_size)
      add(variant, {{"its local size is no candidate on this device", {field_step("default")}}});
    check_types(binder);
  }
  if (reference_) check_types(reference_);
  if (std::ranges::none_of(case_.buffers, &KernelBuffer::is_checked))
    warnings.push_back({"every output's 'check' is none, so a wrong candidate can win"});
  return warnings;
}

SpacePtr KernelBinder::space() const {
  std::vector<SpacePtr> spaces;
  for (const auto& binder : variants_) {
    const bool has_baseline = binder->variant().name == baseline_.variant;
    binder->variant().within([&] {
      spaces.insert(has_baseline ? spaces.begin() : spaces.end(),
                    binder->space(has_baseline ? baseline_ : binder->first()));
    });
  }
  return std::make_shared<VariantsSpace>(case_, std::move(spaces));
}

const VariantBinder& KernelBinder::binder_of(const LaunchConfig& config) const {
  for (const auto& binder : variants_) {
    const KernelVariant& variant = binder->variant();
    if (variant.name == config.variant && is_candidate(variant, config)) return *binder;
  }
  fail(StatusCode::kIllegalLaunch, "'{}' does not fit this case and device", to_string(config));
}

ProgramSource KernelBinder::program_of(const LaunchConfig& config) const {
  return binder_of(config).program_of(config);
}

Trial KernelBinder::build(const LaunchConfig& config) const {
  return binder_of(config).try_build(config);
}

BufferLaunch KernelBinder::bind(const LaunchConfig& config) const {
  return binder_of(config).bind(config);
}

BufferLaunch KernelBinder::bind_reference() const {
  return reference_ ? reference_->bind_reference(baseline_.lws) : bind(baseline_);
}

}  // namespace lwstune::internal::inline workloads
