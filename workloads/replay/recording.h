// Every trial of one case's search.
#pragma once

#include "workloads/case.h"
#include "workloads/replay/landscape.h"

namespace lwstune::internal::inline workloads {

struct RecordedTrial {
  LaunchConfig config;
  std::optional<double> time_ms{};   // empty for one that failed
  std::optional<double> build_ms{};  // empty where nothing needs building
  Fault fault = Fault::kNone;
  std::string reason{};
  double seconds = 0;       // from the search's start until it had been tried
  bool is_checked = false;  // whether its output was found right
};

struct Recording {
  std::vector<RecordedTrial> trials;  // the default first, and the rest as they were tried
  double candidates = 0;              // in the whole space
  // Whether the parameters alone fail to tell the case's candidates apart.
  bool has_variants = false;
  bool searches_local_size = false;
};

Landscape landscape_of(const Recording& recording, const Case& tuned, const DeviceId& device);

}  // namespace lwstune::internal::inline workloads
