// A Google Benchmark JSON file, of any project and any age, reduced to what comparisons need.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bench/role.h"

namespace lwstune::internal::inline analysis {

constexpr int64_t kMaxResultsBytes = int64_t{1} << 30;

// What a file says of repetitions whose own rows it lacks.
struct Aggregates {
  double mean_ns = 0;  // the median, where there is no mean
  std::optional<double> stddev_ns{};
  int64_t repetitions = 0;  // 0 where it is not known
};

// In a profile: the launches of one row in one run of the program.
struct LaunchTotals {
  double launches = 0;
  double total_ns = 0;
};

// The rows that a profile gets for the program as a whole.
constexpr std::string_view kWallRow = "program/wall";
constexpr std::string_view kBuildsRow = "program/builds";
constexpr std::string_view kTransfersRow = "program/transfers";

struct Benchmark {
  enum class State { kTimed, kSkipped, kFailed };

  std::string name;
  // One bad row makes the whole benchmark skipped or failed, and then it has no times.
  State state = State::kTimed;
  std::string reason{};
  // Positive and finite. Rows of one `process` are averaged, since they share its luck.
  std::vector<double> samples_ns{};
  std::optional<Aggregates> aggregates{};  // only where there are no samples
  // The work of one iteration, where the file has `bytes_per_second` or `flops_per_second`.
  std::optional<double> bytes{};
  std::optional<double> flops{};

  // The rest is empty for other projects' benchmarks.
  std::optional<Role> role{};
  std::string config_id{};
  std::string launch{};
  std::string launch_source{};
  bool throttled = false;  // in any sample
  // Of a `copy`: it does the same work as another of its name if they agree in this.
  std::optional<std::string> case_hash{};
  // Of a user's kernel: its sources, and the output that its launches were checked against.
  std::string source_hash{};
  std::string output_hash{};
  // Of a profile's kernel, by process, as the samples are.
  std::map<double, LaunchTotals> totals{};
  // It is too small a part of its program to fail a comparison.
  bool is_minor = false;

  // The median sample, or the aggregates' mean; 0 unless it was timed.
  double typical_ns() const;
};

// The context's fields that change with the processor. Its clock rate varies from run to run.
inline constexpr std::array kProcessorFields{"cpu_model", "cpu_brand", "cpu_name", "caches"};

struct Results {
  std::map<std::string, std::string> context;  // its plain values and its `caches`, all as text
  std::vector<Benchmark> benchmarks{};         // in the file's order, with distinct names
  // The counter that was read in place of each time, if any. Its samples may be 0. A `copy` keeps
  // its time.
  std::string counter{};
  bool counter_is_rate = false;         // it was seen to vary as the time's inverse
  std::vector<std::string> counters{};  // all that the file has, if one was asked for

  // Empty where the context lacks it.
  std::string fact(const std::string& key) const;
  // The device's name and size, or for another project's file the host's. A new driver or clock
  // rate is the same device.
  std::string device() const;
};

// Takes the text, to parse it in place. A failure begins with `name`.
Results parse_results(std::string text, const std::string& name, const std::string& counter = "");
Results load_results(const std::string& path, const std::string& counter = "");

// Adds one sample to each benchmark, from a run of one process.
void add_process(Results& all, const Results& process);

}  // namespace lwstune::internal::inline analysis
