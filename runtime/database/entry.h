// What the database keeps of one case, as plain values and as JSON.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/json.h"
#include "lwstune/launch_config.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline runtime {

enum class Mode { kRapid, kNormal, kExhaustive };

std::string mode_name(Mode mode);
// An unknown name counts as the shallowest mode.
Mode mode_named(std::string_view name);

struct Entry {
  LaunchConfig config;
  std::string source_hash;
  std::string case_hash;  // for a user's kernel: of the rest of its case, such as its parameters
  // Times are of one launch, and 0 where they are not known.
  double time_ns = 0;
  double default_time_ns = 0;
  double copy_time_ns = 0;

  Mode mode = Mode::kRapid;
  bool finished = true;
  std::string date;
  int64_t samples = 0;
  double spread = 0;  // of the samples, relative to the time
  double drift = 0;   // how far the device's speed moved during the search, if beyond the noise
  bool host_clock = false;
  int64_t candidates = 0;
  int64_t evaluated = 0;
  std::map<std::string, std::string> rejected;  // the reason for each candidate that failed
  std::string cores{};                          // of the host, that the search ran on
  bool throttled = false;
  std::optional<Recipe> recipe{};  // for a user's kernel
};

// The winner as a person knows it.
std::string label_of(const Entry& entry);
// The inverse of to_string(). Empty for text that it cannot have written.
std::optional<LaunchConfig> config_named(const std::string& name);

// What a search needs to go on. Candidates are named by to_string(), and so are programs, without a
// local size.
struct SearchProgress {
  Mode mode = Mode::kRapid;
  std::string source_hash;
  std::map<std::string, double> ratios;  // times, relative to one another
  std::map<std::string, std::string> rejected;
  std::set<std::string> checked;  // those of the ratios whose output was found right
  std::set<std::string> illegal;  // found not to fit the device once they were built
  std::map<std::string, double> build_seconds;

  double seconds = 0;
  // When the best last improved.
  int64_t evaluations_at_gain = 0;
  int64_t programs_at_gain = 0;
  double seconds_at_gain = 0;
  bool converged = false;  // so only a budget makes it go on

  int64_t evaluations() const { return std::ssize(ratios) + std::ssize(rejected); }
};

Json to_json(const LaunchConfig& config);
Json to_json(const DeviceId& device);
Json to_json(const Entry& entry, const DeviceId& device);
Json to_json(const SearchProgress& progress);

// Files are edited by hand. These return nothing for a value that is not well-formed, and take a
// default for each missing detail.
std::optional<LaunchConfig> config_from(const Json& value);
std::optional<DeviceId> device_from(const Json& value);
std::optional<Entry> entry_from(const Json& value);
SearchProgress progress_from(const Json& value);

// Empty where the member is not a string.
std::string text_of(const Json& object, std::string_view key);

// The finished one, then the deeper mode, then the newer, then one with a recipe, then by bytes.
bool outranks(const Json& a, const Json& b);

// Copies the fields of `old` that this release does not know into `fresh`.
void keep_unknown_fields(const Json& old, Json& fresh);

}  // namespace lwstune::internal::inline runtime
