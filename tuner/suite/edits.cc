#include "tuner/suite/edits.h"

#include <nlohmann/json.hpp>

#include "runtime/database/record.h"

namespace lwstune::internal::inline tuner {

SearchProgress search_before_edit(const Json& record, const std::string& config_id,
                                  const Origin& origin, const CaseForm& form) {
  const Json* found = nullptr;
  for (const Json* search : searches_of(record, config_id)) {
    const CaseForm other = form_of(*search);
    Origin same_device = origin;
    same_device.device_version = origin_of(*search).device_version;
    if (form.work.empty() || other.work != form.work || !same_device.matches(origin)) continue;
    if (other == form) return progress_from(*search);
    if (found == nullptr) found = search;
  }
  return found != nullptr ? progress_from(*found) : SearchProgress{};
}

void carry_over(SearchProgress& search, const Case& one, const Origin& origin,
                const DeviceLimits& limits) {
  const CaseForm& form = one.form;
  search.origin = origin;
  const CaseForm old = std::exchange(search.form, form);
  if (old == form) return;
  search.is_carried_over = true;
  search.exhausted = false;
  search.budget_seconds = 0;
  // The baseline's output may be what the others were held against.
  const LaunchConfig baseline = search.baseline.value_or(LaunchConfig{});
  if (old.tolerances != form.tolerances ||
      one.rules()->as_candidate({baseline.variant, {}, baseline.lws}, limits) != baseline) {
    for (auto& [config, trial] : search.trials) {
      trial.is_checked = false;
      if (is_bad_output(trial.fault)) search.to_retry.push_back(config);
    }
    for (const LaunchConfig& config : search.to_retry) search.trials.erase(config);
  }
  if (old.space == form.space) return;
  search.converged = false;
  search.evaluations_at_gain = search.evaluations();
  search.programs_at_gain = std::ssize(search.build_seconds);
}

}  // namespace lwstune::internal::inline tuner
