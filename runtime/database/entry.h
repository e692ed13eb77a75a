// What the database keeps of one case, as plain values and as JSON.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.h"
#include "lwstune/launch_config.h"
#include "spec/values/recipe.h"

namespace lwstune::internal::inline runtime {

enum class Mode { kRapid, kNormal, kExhaustive };

std::string mode_name(Mode mode);
// An unknown name counts as the shallowest mode.
Mode mode_named(std::string_view name);

// What an entry or a search is for, besides its case and its record's device.
struct Origin {
  std::string source_hash{};
  std::string case_hash{};       // for a user's kernel: of the rest of its case
  std::string device_version{};  // empty where it is not known, and then it matches any

  bool matches(const Origin& other) const;
  auto operator<=>(const Origin&) const = default;
};

Origin origin_of(const Json& value);
void put_origin(Json& value, const Origin& origin);

struct Entry {
  LaunchConfig config;
  Origin origin{};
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
  std::map<std::string, std::string> rejected;  // for people: why each candidate failed
  std::string cores{};                          // of the host, that the search ran on
  bool throttled = false;
  bool baseline_failed = false;  // it crashed, or gave a wrong output

  // For a user's kernel.
  std::optional<Recipe> recipe{};
  std::string family{};  // its key in the database's `families`
  Params sizes{};
  double flops = 0;  // of one launch, where the case states them
  double bytes = 0;
  double weight = 1;
  bool has_cold_data = false;  // some argument was in no cache when a launch started
  int64_t max_builds = 0;      // if its winner is one of so many that serve its family best
  std::string files_hash{};    // of the sample data that the winner was found on
  // The winner holds indices for names and floats, as in an edited entry of version 1.
  bool by_index = false;
};

Json to_json(const LaunchConfig& config);
Json to_json(const DeviceId& device);
Json to_json(const Entry& entry, const DeviceId& device);

// Files are edited by hand. These return nothing for a value that is not well-formed, and take a
// default for each missing detail.
std::optional<LaunchConfig> config_from(const Json& value);
std::optional<DeviceId> device_from(const Json& value);
std::optional<Entry> entry_from(const Json& value);

// As entries have it.
std::string date_now();

// Empty where the member is not a string.
std::string text_of(const Json& object, std::string_view key);

// The finished one, then the deeper mode, then the newer, then one with a recipe, then by bytes.
bool outranks(const Json& a, const Json& b);

// Copies the fields of `old` that this release does not know into `fresh`.
void keep_unknown_fields(const Json& old, Json& fresh);

}  // namespace lwstune::internal::inline runtime
