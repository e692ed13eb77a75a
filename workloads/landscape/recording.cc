#include "workloads/landscape/recording.h"

namespace lwstune::internal {

Landscape landscape_of(const Recording& recording) {
  Landscape landscape;
  for (const RecordedTrial& trial : recording.trials) {
    landscape.candidates.push_back(trial.config);
    landscape.times_ms.push_back(trial.time_ms);
    if (trial.build_ms) landscape.builds_ms.push_back(*trial.build_ms);
  }
  return landscape;
}

}  // namespace lwstune::internal
