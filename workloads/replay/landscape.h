// The time of every candidate of one case.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal::inline workloads {

// What a recording says of its case. Empty or 0 where it does not.
struct RecordedCase {
  std::string config_id{};
  std::string hash{};  // its source_hash, and then its case_hash
  std::string device{};
  double compute_units = 0;
  double candidates = 0;  // in its whole space
  double flops = 0;
  double bytes = 0;
};

struct Landscape {
  std::vector<LaunchConfig> candidates;
  std::vector<std::optional<double>> times_ms;  // empty for a candidate that failed
  // Each of these three has a value for every candidate, or for none.
  std::vector<double> builds_ms{};     // of its program
  std::vector<double> seconds{};       // from the search's start until it had been tried
  std::vector<std::string> reasons{};  // why it failed
  // For each parameter whose values have been numbered, the text of each number.
  std::map<std::string, std::map<int64_t, std::string>> labels{};
  RecordedCase about{};

  // A parameter's value as a person knows it.
  std::string text_of(const std::string& param, int64_t value) const;
};

// The rows of each size, without the sizes' columns. Those have the names of `any`.
std::map<Params, Landscape> split_by_size(const Landscape& landscape, const Params& any);

}  // namespace lwstune::internal::inline workloads
