// Many runs in order, and where each benchmark stepped or crept.
#pragma once

#include <set>
#include <unordered_map>

#include "analysis/results/results.h"
#include "base/error.h"

namespace lwstune::internal::inline analysis {

enum class RunOrder { kDate, kName, kGit };

struct HistoryOptions {
  double threshold = 0.05;  // the least change that counts
  RunOrder order = RunOrder::kDate;
  // The context's fields that tell machines apart; none puts all runs together. Unset, it is the
  // device or the host.
  std::optional<std::vector<std::string>> series_by{};
  std::optional<std::string> commit_field{};  // of the context; unset, any of the usual names
};

struct HistoryRun {
  std::string file;
  std::string date;
  std::string commit;
  std::map<std::string, std::string> context;
  std::vector<std::string> failed{};  // benchmarks

  // Empty if the context lacks it.
  std::string fact(const std::string& field) const {
    const auto found = context.find(field);
    return found == context.end() ? "" : found->second;
  }
};

struct HistoryPoint {
  uint32_t run;
  uint32_t launch;  // equal for equal launches
  float ns;
  float bytes;  // that an iteration moves, or 0
};

// A step, which came between two runs, or a creep, which took several.
struct HistoryChange {
  size_t run;       // the first on the new level
  size_t last_run;  // the last on the old one
  double before_ns;
  double after_ns;
  std::vector<std::string> notes{};
  bool has_other_processor = false;  // which is then the likely cause, and not the commit

  double ratio() const { return after_ns / before_ns; }
  const char* direction() const { return after_ns > before_ns ? "slower" : "faster"; }
};

struct HistorySeries {
  std::string name;
  std::optional<Role> role{};
  std::vector<HistoryPoint> points{};  // a run that has no time for it has no point
  double noise = 0;                    // one run's standard deviation, as a share of its time
  std::vector<HistoryChange> steps{};
  std::vector<HistoryChange> creeps{};
};

struct DeviceHistory {
  std::string device;
  std::vector<HistoryRun> runs{};
  std::vector<HistorySeries> series{};  // by name
};

// Keeps 16 bytes of each benchmark of each run.
class HistoryBuilder {
 public:
  HistoryBuilder(HistoryOptions options, Warn warn)
      : options_(std::move(options)), warn_(std::move(warn)) {}

  // In any order. Fails if the results lack the date or the commit that they are ordered by.
  void add(const Results& results, const std::string& file);

  // The name of the history that they belong in.
  std::string series_name(const Results& results) const;

  std::vector<DeviceHistory> finish() &&;

 private:
  struct DeviceRuns {
    std::vector<HistoryRun> runs;
    std::map<std::string, HistorySeries> series;
  };

  HistoryOptions options_;
  Warn warn_;
  std::map<std::string, DeviceRuns> by_device_;
  std::set<std::string> fields_;  // of all the runs' contexts
  std::unordered_map<std::string, uint32_t> launches_;
};

// The files under `folder` that have one of the endings, sorted. Hidden ones are left out.
std::vector<std::string> files_under(const std::string& folder,
                                     const std::vector<std::string>& endings);

// A file that is not results, or cannot be put in order, is passed over with a warning. Fails if
// none is left.
std::vector<DeviceHistory> load_history(const std::string& folder, const HistoryOptions& options,
                                        const Warn& warn);

std::string history_json(const std::vector<DeviceHistory>& devices);

}  // namespace lwstune::internal::inline analysis
