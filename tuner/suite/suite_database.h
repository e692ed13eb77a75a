// The database of a `tune` run, as one device sees it. Each update is on disk before it is used.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/database/document.h"
#include "runtime/database/selector.h"
#include "tuner/suite/tune_suite.h"

namespace lwstune::internal::inline tuner {

class SuiteDatabase {
 public:
  // `cores` are those that the run uses.
  SuiteDatabase(std::string path, DeviceId device, DeviceLimits limits, std::string cores,
                TuneObserver& observer);

  const DeviceId& device() const { return device_; }
  Origin origin_of(const Case& one) const;

  // The one that a lookup without a hash takes, from any source or driver.
  std::optional<Entry> first_entry(const Case& one) const;
  // Those of the case as it is now, on this driver. The search has no trials if there is none.
  std::optional<Entry> current_entry(const Case& one) const;
  SearchProgress current_search(const Case& one) const;
  bool has_search(const Case& one) const { return !stored_search(one).is_null(); }
  std::optional<Selector> current_selector(const Case& one) const;
  // Whatever form of the case it was made for.
  std::optional<Selector> selector_for_source(const Case& one) const;
  SearchStart start_for(const Case& one) const;
  // What still holds of the case's search before an edit, for a case that has no search.
  SearchProgress inherited_search(const Case& one) const;
  // Where only comments have changed, makes the earlier entries, searches and selector these
  // cases'.
  void adopt_unchanged(const std::vector<CasePtr>& cases);

  // Adds what follows from the case, and from where it ran.
  void complete(const Case& one, Entry& entry) const;
  // One that would only clear the case's search.
  Update update_for(const Case& one) const;
  void save(const Case& one, const Update& update);
  // Without one, it erases that of the case's family.
  void save_selector(const Case& one, std::optional<Selector> selector);
  // Notes that the current winner is one of its family's best `count` builds.
  void note_max_builds(const Case& one, int64_t count);
  // Makes the current entry the case's first, and brings all in it up to date that needs no search:
  // a source may have been renamed, or the entry be older than recipes and families.
  void renew(const Case& one);

 private:
  const Json& stored_entry(const Case& one) const;
  const Json& stored_search(const Case& one) const;
  void apply(const Json& update);
  // Returns the entry that it took over.
  std::optional<Entry> adopt_entry(const Case& one);
  void adopt_selector(const Case& one, const Entry& earlier);

  std::string path_;
  DeviceId device_;
  DeviceLimits limits_;
  std::string cores_;
  TuneObserver& observer_;
  Json document_;
};

// Adds to an entry, or a selector, what follows from its case.
void describe(const Case& one, const DeviceLimits& limits, Entry& entry);
void describe(const Case& one, Origin origin, Selector& selector);

// Of the contents of the case's sources and sample data, wherever they lie. Empty for a case whose
// own hash covers its data.
std::string hash_sample_files(const Case& one);

}  // namespace lwstune::internal::inline tuner
