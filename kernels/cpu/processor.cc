#include "kernels/cpu/processor.h"

#define LWSTUNE_WITH_BYTE_PERMUTES
#include "kernels/cpu/targets.h"
// The order matters.
#include <hwy/targets.h>

#include <fstream>
#include <map>
#include <set>

#include "base/text.h"
#include "kernels/cpu/plan.h"
#include "lwstune/cpu.h"

namespace lwstune {
namespace internal {
namespace {

std::vector<int64_t> usable_targets() {
#ifdef HWY_COMPILE_ONLY_STATIC
  return {HWY_STATIC_TARGET};
#else
  std::vector<int64_t> targets;
  for (int64_t rest = hwy::SupportedTargets() & HWY_TARGETS; rest != 0; rest &= rest - 1) {
    targets.push_back(rest & -rest);
  }
  return targets;
#endif
}

// For each key of /proc/cpuinfo, its distinct values over all cores.
std::map<std::string, std::string> read_cpuinfo() {
  std::map<std::string, std::set<std::string>> values;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    values[std::string(trimmed(line.substr(0, colon)))].emplace(trimmed(line.substr(colon + 1)));
  }
  std::map<std::string, std::string> joined;
  for (const auto& [key, set] : values)
    joined[key] = join(std::vector(set.begin(), set.end()), "+");
  return joined;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const int64_t target : usable_targets()) {
    names.emplace_back(target == HWY_AVX3_DL ? "AVX-512 VBMI"
                       : target == HWY_AVX3  ? "AVX-512"
                                             : hwy::TargetName(target));
  }
  return names;
}

void force_simd_target(const std::string& name) {
  hwy::SetSupportedTargetsForTest(0);
  const std::vector<std::string> names = simd_targets();
  for (size_t i = 0; i < names.size(); ++i) {
    // With all that are older, since a kernel need not be compiled for each.
    if (names[i] == name)
      return hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & -usable_targets()[i]);
  }
}

}  // namespace internal

DeviceId cpu_device_id() {
  std::map<std::string, std::string> info = internal::read_cpuinfo();
  // An extension is no part of the name, which stored entries have without it.
  const std::string target = internal::simd_targets().front();
  // Arm kernels give part numbers in place of a model name.
  const bool named = info.contains("model name");
  return {"cpu", named ? info["model name"] : "Arm part " + info["CPU part"],
          info[info.contains("vendor_id") ? "vendor_id" : "CPU implementer"],
          target.substr(0, target.find(' ')), internal::available_cores()};
}

}  // namespace lwstune
