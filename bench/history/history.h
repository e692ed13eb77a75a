// Many runs in order of their dates, and where each benchmark stepped.
#pragma once

#include <functional>
#include <unordered_map>

#include "bench/results/results.h"

namespace lwstune::internal {

struct HistoryRun {
  std::string file;
  std::string date;
  std::string commit;
  std::string driver;
  double seconds = 0;
};

struct HistoryPoint {
  uint32_t run;
  uint32_t launch;  // equal for equal launches
  double ns;
};

struct HistoryStep {
  size_t run;       // the first on the new level
  size_t last_run;  // the last on the old one
  double before_ns;
  double after_ns;
  std::vector<std::string> notes{};
};

struct HistorySeries {
  std::string name;
  std::optional<Role> role{};
  std::vector<HistoryPoint> points{};  // a run that has no time for it has no point
  std::vector<HistoryStep> steps{};
};

struct DeviceHistory {
  std::string device;
  std::vector<HistoryRun> runs{};
  std::vector<HistorySeries> series{};  // by name
};

// Keeps 16 bytes of each benchmark of each run.
class HistoryBuilder {
 public:
  // In any order. Fails if the results have no date.
  void add(const Results& results, const std::string& file);

  // `threshold` is the least step that counts: 0.05 for 5%.
  std::vector<DeviceHistory> finish(double threshold) &&;

 private:
  struct DeviceRuns {
    std::vector<HistoryRun> runs;
    std::map<std::string, HistorySeries> series;
  };

  std::map<std::string, DeviceRuns> by_device_;
  std::unordered_map<std::string, uint32_t> launches_;
};

// Times with cold caches are another series, as if from another device.
std::string series_device(const Results& results);

// The files under `folder` that have one of the endings, sorted. Hidden ones are left out.
std::vector<std::string> files_under(const std::string& folder,
                                     const std::vector<std::string>& endings);

// A file that is not results, or has no date, is passed over with a warning. Fails if none is left.
std::vector<DeviceHistory> load_history(const std::string& folder, double threshold,
                                        const std::function<void(const std::string&)>& warn);

std::string history_json(const std::vector<DeviceHistory>& devices);

}  // namespace lwstune::internal
