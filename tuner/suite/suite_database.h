// The database of a `tune` run, as one device sees it. Each update is on disk before it is used.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/database/document.h"
#include "runtime/database/record.h"
#include "tuner/suite/tune_suite.h"

namespace lwstune::internal::inline tuner {

class SuiteDatabase {
 public:
  // `cores` are those that the run uses.
  SuiteDatabase(std::string path, DeviceId device, std::string cores, TuneObserver& observer);

  // Whatever the device's table holds for the case, from any source or driver. Null if nothing.
  const Json& stored(const char* table, const std::string& config_id) const;
  // Those of the case as it is now, on this driver.
  const Json& current_entry(const Case& one) const;
  const Json& current_search(const Case& one) const;
  std::vector<LaunchConfig> hints_for(const Case& one) const;

  // One that changes nothing yet.
  Update update_for(const Case& one) const;
  void save(const Json& update);
  // A lookup without a hash takes a case's first entry, which a merge may have chosen otherwise.
  void promote_current_entry(const Case& one);
  // Stating a case's flops or bytes needs no search.
  void renew_work(const Case& one);

 private:
  Origin origin_now(const Case& one) const;

  std::string path_;
  DeviceId device_;
  std::string cores_;
  TuneObserver& observer_;
  Json document_;
};

}  // namespace lwstune::internal::inline tuner
