// Every trial of one case's search, with what a landscape leaves out.
#pragma once

#include "workloads/landscape/landscape.h"
#include "workloads/workload.h"

namespace lwstune::internal {

struct RecordedTrial {
  LaunchConfig config;
  std::optional<double> time_ms{};   // empty for one that failed
  std::optional<double> build_ms{};  // empty where nothing needs building
  Fault fault = Fault::kNone;
  std::string reason{};
};

struct Recording {
  std::vector<RecordedTrial> trials;  // the default first
  // Whether the parameters alone fail to tell the case's candidates apart.
  bool has_variants = false;
  bool searches_local_size = false;
};

Landscape landscape_of(const Recording& recording);

}  // namespace lwstune::internal
