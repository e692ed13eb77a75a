#include "bench/timing/results_json.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline bench {
namespace {

void complete_context(Json& context, const RunContext& run) {
  // The library has described this machine, which need not be the one that was timed.
  if (run.facts.contains("board")) {
    for (const char* key :
         {"host_name", "num_cpus", "mhz_per_cpu", "cpu_scaling_enabled", "caches", "load_avg"}) {
      context.erase(key);
    }
  }
  // What --benchmark_context has set stays.
  for (const auto& [key, value] : run.facts) context.emplace(key, value);
}

void describe_row(Json& row, const CaseTiming& timing, Role role) {
  row["launch"] = timing.of(role).launch;
  row["launch_source"] = timing.of(role).source;
  if (timing.throttled) row["throttled"] = true;
  if (timing.temperature != 0) row["temperature_c"] = timing.temperature;
}

struct CaseHashes {
  std::string description;
  std::string sources;
};

void add_rows(Json& rows, Json row, const std::map<std::string, CaseHashes>& hashes,
              const BenchRecord& record, RowForm form) {
  const std::string name = row.at("name");
  const std::vector<std::string_view> parts = split(name, "/");
  const std::string config_id(parts.at(0));
  const Role role = *std::ranges::find(kRoles, parts.at(1), role_name);
  if (row.contains("error_occurred") && record.summary(config_id).too_large) {
    row["skipped"] = true;
    row["skip_message"] = row["error_message"];
  }
  if (row.at("run_type") != "iteration" || row.contains("error_occurred")) {
    rows.push_back(std::move(row));
    return;
  }
  // The case's description fixes how many bytes its copy moves.
  if (role == Role::kCopy) row["case_hash"] = hashes.at(config_id).description;
  const std::vector<const CaseTiming*> repetitions = record.repetitions_of(config_id);
  if (role == Role::kTuned && !repetitions.empty() && !repetitions[0]->output_hash.empty()) {
    row["case_hash"] = hashes.at(config_id).description;
    row["source_hash"] = hashes.at(config_id).sources;
    row["output_hash"] = repetitions[0]->output_hash;
  }
  const double median_ns = record.summary(config_id).ns[static_cast<size_t>(role)];
  if (form == RowForm::kMedian) rows.push_back(row);
  for (const CaseTiming* timing : repetitions) {
    if (form == RowForm::kRepetitions && row.at("repetition_index") != timing->repetition) continue;
    Json& added = form == RowForm::kMedian ? rows.back() : rows.emplace_back(row);
    describe_row(added, *timing, role);
    if (timing->host != record.context.facts.at("host_name")) added["host_name"] = timing->host;
    const double ratio = timing->of(role).ns / median_ns;
    if (form == RowForm::kMedian) {
      added["process_ratios"].push_back(std::round(ratio * 1e6) / 1e6);
    } else {
      added["process"] = timing->process;
    }
    if (form != RowForm::kPerProcess) continue;
    added["repetitions"] = repetitions.size();
    added["repetition_index"] = timing->repetition;
    added["iterations"] = timing->of(role).launches;
    added["real_time"] = added["cpu_time"] = ratio * row.at("real_time").get<double>();
    for (const char* rate : {kFlopsCounter, kBytesCounter}) {
      if (row.contains(rate)) added[rate] = row[rate].get<double>() / ratio;
    }
  }
}

// The library copies bytes, and a driver's log may hold any.
std::string as_strict_text(const std::string& text) {
  std::string valid = Json::parse(compact_json(text));
  std::ranges::replace_if(
      valid, [](unsigned char c) { return c < ' '; }, ' ');
  return valid;
}

}  // namespace

std::string complete_results(const std::string& text, const std::vector<CasePtr>& cases,
                             const BenchRecord& record, RowForm form) {
  Json results = Json::parse(as_strict_text(text));
  complete_context(results["context"], record.context);
  Json rows = Json::array();
  std::map<std::string, CaseHashes> hashes;
  for (const CasePtr& one : cases) {
    hashes[one->config_id] = {one->case_hash, one->files() != nullptr
                                                  ? one->source_hash(record.context.device.backend)
                                                  : ""};
  }
  for (Json& row : results["benchmarks"]) add_rows(rows, std::move(row), hashes, record, form);
  // The context first, and a row to a line, so that a history stays small and can be read.
  std::string written = fmt::format("{{\n\"context\": {},\n\"benchmarks\": [",
                                    trimmed(pretty_json(results["context"])));
  for (const Json& row : rows)
    written += (&row == &rows.front() ? "\n" : ",\n") + compact_json(row);
  return written + "\n]\n}\n";
}

}  // namespace lwstune::internal::inline bench
