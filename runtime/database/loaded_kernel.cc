#include "runtime/database/loaded_kernel.h"

#include <algorithm>
#include <atomic>

namespace lwstune {
namespace {

const internal::LoadedKernel& loaded(const TunedKernel* kernel) {
  return *static_cast<const internal::LoadedKernel*>(kernel);
}

const internal::Recipe::Stage& stage_of(const TunedKernel* kernel, size_t stage) {
  static const internal::Recipe::Stage none{};
  return stage < kernel->stage_count() ? loaded(kernel).recipe.stages[stage] : none;
}

}  // namespace

internal::LoadedKernel::LoadedKernel(const LaunchConfig& winner, Recipe stored, const Json* family,
                                     std::string hash)
    : variant_name(winner.variant),
      recipe(std::move(stored)),
      family(family),
      source_hash(std::move(hash)) {
  static std::atomic<uint64_t> made = 0;
  serial = ++made;
  for (const auto& [name, value] : shown_params(winner)) {
    value_texts.emplace(name, value_text(value));
    if (const auto* whole = std::get_if<int64_t>(&value)) integers_[name] = *whole;
    if (const auto* flag = std::get_if<bool>(&value)) integers_[name] = *flag ? 1 : 0;
  }
  for (const auto& [name, value] : integers_) params_.push_back({name.c_str(), value});
  params_.emplace_back();
  for (const std::string& source : recipe.sources) sources_.push_back(source.c_str());
  sources_.push_back(nullptr);
}

void internal::LoadedKernel::describe_build(KernelLaunch& launch) const {
  launch.variant = variant_name.c_str();
  launch.sources = sources_.data();
  launch.params = params_.data();
  launch.internal = this;
}

bool internal::LoadedKernel::describe(KernelLaunch& launch) const {
  if (recipe.stages.size() > LWSTUNE_MAX_STAGES || recipe.counts.size() > LWSTUNE_MAX_COUNTS ||
      recipe.options.size() > LWSTUNE_MAX_OPTIONS)
    return false;
  describe_build(launch);
  launch.stage_count = 0;
  for (const Recipe::Stage& one : recipe.stages) {
    lwstune_stage& stage = launch.stages[launch.stage_count++];
    stage = {one.kernel.c_str(), static_cast<uint32_t>(one.global.size()), {1, 1, 1}, {}};
    std::ranges::copy(one.global, stage.global);
    if (one.local) std::ranges::copy(*one.local, stage.local);
  }
  lwstune_value* count = launch.counts;
  for (const auto& [name, elements] : recipe.counts) *count++ = {name.c_str(), elements};
  *count = {};
  launch.options[recipe.options.copy(launch.options, LWSTUNE_MAX_OPTIONS)] = '\0';
  return true;
}

void internal::runtime::add_what_follows(LaunchConfig& config, const Recipe& recipe) {
  if (recipe.needs_options(config)) config.options = recipe.options;
  for (const auto& [name, index] : recipe.indices) {
    if (const std::optional<ParamValue> value = param_of(config, name))
      config.values[name] = *value;
    config.params[name] = index;
  }
}

const std::string& TunedKernel::variant() const { return loaded(this).variant_name; }

const std::vector<std::string>& TunedKernel::sources() const { return loaded(this).recipe.sources; }

const std::string& TunedKernel::build_options() const { return loaded(this).recipe.options; }

const std::map<std::string, std::string>& TunedKernel::params() const {
  return loaded(this).value_texts;
}

const std::map<std::string, int64_t>& TunedKernel::counts() const {
  return loaded(this).recipe.counts;
}

size_t TunedKernel::stage_count() const { return loaded(this).recipe.stages.size(); }

const std::string& TunedKernel::kernel_name(size_t stage) const {
  return stage_of(this, stage).kernel;
}

const std::vector<size_t>& TunedKernel::global_size(size_t stage) const {
  return stage_of(this, stage).global;
}

std::optional<LocalSize> TunedKernel::local_size(size_t stage) const {
  return stage_of(this, stage).local;
}

}  // namespace lwstune
