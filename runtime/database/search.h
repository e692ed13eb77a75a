// A search, in the one form in which it is held, stored, continued and reported.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "backends/trial.h"
#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

struct TrialRecord {
  Fault fault = Fault::kNone;
  std::string reason{};     // for a fault, without the user's data
  double ratio = 0;         // of its time to the control's; 0 after a fault
  bool is_checked = false;  // its output was found right
  double seconds = 0;       // from the search's start until it had been tried

  bool ok() const { return fault == Fault::kNone; }
};

// Hashes that say which of a search's findings outlast an edit. They are empty for an op.
struct CaseForm {
  std::string work{};   // all that a candidate's time depends on; comments do not count
  std::string space{};  // the parameters' values, the constraints and the default
  std::string tolerances{};

  bool operator==(const CaseForm&) const = default;
};

Json to_json(const CaseForm& form);
// From the member `form`.
CaseForm form_of(const Json& value);

struct SearchProgress {
  Origin origin{};
  CaseForm form{};
  Mode mode = Mode::kRapid;
  std::map<LaunchConfig, TrialRecord> trials{};
  std::set<LaunchConfig> illegal{};  // found not to fit the device once they were built
  std::map<LaunchConfig, double> build_seconds{};  // by setting
  // Its candidates hold indices for names and floats, as version 1 stored them.
  bool by_index = false;

  std::optional<LaunchConfig> baseline{};
  double control_ns = 0;  // the time that the ratios are to; 0 until that is known
  double candidates = 0;  // in the whole space
  // Whether the parameters alone fail to tell the case's candidates apart.
  bool has_variants = false;
  bool searches_local_size = false;

  double seconds = 0;
  double budget_seconds = 0;  // of the last run that spent its whole budget on it
  // When the best last improved.
  int64_t evaluations_at_gain = 0;
  int64_t programs_at_gain = 0;
  double seconds_at_gain = 0;
  bool converged = false;  // so only a budget makes it go on
  bool exhausted = false;  // every candidate has been tried

  // From another form of the case, in this run. These two are not stored.
  bool is_carried_over = false;
  std::vector<LaunchConfig> to_retry{};

  int64_t evaluations() const { return std::ssize(trials); }
  // The baseline first, and the rest as they were tried.
  std::vector<std::pair<LaunchConfig, TrialRecord>> trials_in_order() const;
  bool has_tried(const LaunchConfig& setting) const;  // at any local size
  std::vector<LaunchConfig> fastest(size_t count) const;
  // At most 1, which is the control's.
  double best_ratio() const;
  // Empty after a fault.
  std::optional<double> time_ns_of(const TrialRecord& trial) const;
  // Empty where nothing needed building.
  std::optional<double> build_seconds_of(const LaunchConfig& config) const;
};

Json to_json(const SearchProgress& progress);
// Leaves out what is not well-formed.
SearchProgress progress_from(const Json& value);

// For an entry's `rejected`.
std::map<std::string, std::string> reasons_by_label(const SearchProgress& progress);

}  // namespace lwstune::internal::inline runtime
