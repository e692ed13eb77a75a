#include "runtime/database/loaded_kernel.h"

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
  for (const auto& [name, value] : shown_params(winner))
    value_texts.emplace(name, value_text(value));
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
