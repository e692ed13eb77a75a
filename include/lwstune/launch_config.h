#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#if __cplusplus > 201703L
#include <compare>
#endif

namespace lwstune {

using Params = std::map<std::string, int64_t>;
using ParamValue = std::variant<int64_t, double, bool, std::string>;
using ParamValues = std::map<std::string, ParamValue>;
using LocalSize = std::array<size_t, 3>;

// One way to run a case: what the tuner chooses among and the database stores.
struct LaunchConfig {
  std::string variant{};
  Params params{};
  std::optional<LocalSize> lws{};  // empty: the driver chooses, or the kernel runs on the CPU
  // The parameters that are names, floats or flags. Where `params` has one of them too, as in a
  // database's answer, that is its index in the suite's list, or 0 or 1 for a flag.
  ParamValues values{};
  // In a database's answer, all the build options where the parameters alone do not give them.
  std::string options{};

#if __cplusplus > 201703L
  auto operator<=>(const LaunchConfig&) const = default;
#endif
};

// For example "tile items=8 vec=4 lws=256".
std::string to_string(const LaunchConfig& config);

// What the database knows a device by.
struct DeviceId {
  std::string backend{};  // "opencl" or "cpu"
  std::string name{};
  std::string vendor{};
  std::string driver{};
  int64_t compute_units = 0;

#if __cplusplus > 201703L
  auto operator<=>(const DeviceId&) const = default;
#endif
};

}  // namespace lwstune
