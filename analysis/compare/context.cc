#include "analysis/compare/context.h"

#include <fmt/format.h>

#include <algorithm>

namespace lwstune::internal::inline analysis {
namespace {

// Empty for a file that the library did not write. Its older releases give no version.
std::string library_version(const Results& results) {
  std::string version = results.fact("library_version");
  if (version.starts_with('v')) version.erase(0, 1);
  const bool is_old = version.empty() && results.context.contains("library_build_type");
  return is_old ? "one too old to give its version" : version;
}

}  // namespace

std::string device_difference(const Results& base, const Results& fresh) {
  // Old files lack some fields, and those then show nothing.
  const auto differs = [&](const char* key) {
    const std::string old = base.fact(key);
    const std::string now = fresh.fact(key);
    return !old.empty() && !now.empty() && old != now;
  };
  const auto named = [](const std::string& old, const std::string& now) {
    return fmt::format("the devices differ: {}, then {}", old, now);
  };
  if (base.context.contains("device_name") && fresh.context.contains("device_name")) {
    const bool is_other = differs("device_name") || differs("device_compute_units");
    return is_other ? named(base.device(), fresh.device()) : "";
  }
  if (differs("host_name") || differs("num_cpus")) return named(base.device(), fresh.device());
  const auto* const key = std::ranges::find_if(kProcessorFields, differs);
  if (key == kProcessorFields.end()) return "";
  return named(fmt::format("{} {}", *key, base.fact(*key)), fresh.fact(*key));
}

std::vector<std::string> context_warnings(const Results& base, const Results& fresh) {
  std::vector<std::string> warnings;
  const auto check = [&](const char* name, const std::string& old, const std::string& now) {
    if (old.empty() || now.empty() || old == now) return;
    warnings.push_back(fmt::format("the {} differ: {}, then {}", name, old, now));
  };
  check("hosts' processors", base.fact("device_name").empty() ? "" : base.fact("caches"),
        fresh.fact("caches"));
  check("versions of Google Benchmark", library_version(base), library_version(fresh));
  for (const auto& [key, name] : {std::pair{"device_driver", "drivers"},
                                  {"build_mode", "build modes"},
                                  {"library_build_type", "builds of Google Benchmark"},
                                  {"cpu_governor", "CPU governors"},
                                  {"gpu_governor", "GPU governors"},
                                  {"memory_governor", "memory governors"},
                                  {"gpu_clock_mhz", "GPU's clocks in MHz"},
                                  {"memory_clock_mhz", "memory's clocks in MHz"},
                                  {"gpu_clock_range_mhz", "GPU's clock limits in MHz"},
                                  {"memory_clock_range_mhz", "memory's clock limits in MHz"},
                                  {"cpu_affinity", "cores"},
                                  {"cache_state", "cache states"}}) {
    check(name, base.fact(key), fresh.fact(key));
  }
  return warnings;
}

}  // namespace lwstune::internal::inline analysis
