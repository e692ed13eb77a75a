#include "tuner/suite/suite_database.h"

#include "backends/device_version.h"
#include "runtime/database/cluster.h"
#include "runtime/database/record.h"
#include "runtime/database/store.h"
#include "tuner/case/warm_start.h"
#include "tuner/findings/findings.h"

namespace lwstune::internal::inline tuner {

SuiteDatabase::SuiteDatabase(std::string path, DeviceId device, std::string cores,
                             TuneObserver& observer)
    : path_(std::move(path)),
      device_(std::move(device)),
      cores_(std::move(cores)),
      observer_(observer),
      document_(open_for_writing(path_)) {}

const Json& SuiteDatabase::stored(const char* table, const std::string& config_id) const {
  return member(member(find_record(document_, device_), table), config_id);
}

Origin SuiteDatabase::origin_now(const Case& one) const {
  return {one.source_hash(device_.backend), one.case_hash(), device_version(device_)};
}

const Json& SuiteDatabase::current_entry(const Case& one) const {
  const Origin origin = origin_now(one);
  const Json& entry = find_entry(find_record(document_, device_), one.config_id, origin);
  const std::optional<Cluster> cluster = cluster_of(device_);
  if (!entry.is_null() || !cluster) return entry;
  // 0.2.0 had one record for both clusters.
  const Json& shared = find_entry(find_record(document_, cluster->device), one.config_id, origin);
  const std::string cores = text_of(shared, "cores");
  return cores.empty() || cores == cores_ ? shared : entry;
}

const Json& SuiteDatabase::current_search(const Case& one) const {
  return find_search(find_record(document_, device_), one.config_id, origin_now(one));
}

std::vector<LaunchConfig> SuiteDatabase::hints_for(const Case& one) const {
  return warm_start_for(document_, device_, one.config_id);
}

Update SuiteDatabase::update_for(const Case& one) const {
  return {.device = device_,
          .config_id = one.config_id,
          .source_hash = one.source_hash(device_.backend),
          .case_hash = one.case_hash()};
}

void SuiteDatabase::save(const Json& update) {
  save_update(path_, update);
  apply_update(document_, update);
  observer_.saved(update);
}

void SuiteDatabase::promote_current_entry(const Case& one) {
  if (stored(kOtherEntries, one.config_id).is_null()) return;
  const Json& entry = current_entry(one);
  if (!entry.is_null() && entry != stored("entries", one.config_id))
    save(promotion(device_, one.config_id, entry));
}

void SuiteDatabase::renew_work(const Case& one) {
  const Json& entry = current_entry(one);
  Findings findings = findings_in(entry);
  const Work work = one.work();
  if (!config_from(entry) || (findings.flops == work.flops && findings.bytes == work.bytes)) return;
  findings.flops = work.flops;
  findings.bytes = work.bytes;
  Json update = to_json(update_for(one));
  put_findings(update["entry"] = entry, findings);
  update["search"] = current_search(one);
  save(update);
}

}  // namespace lwstune::internal::inline tuner
