#include "lwstune/launch_config.h"

#include <fmt/format.h>

namespace lwstune {

std::string to_string(const LaunchConfig& config) {
  std::string text = config.variant;
  for (const auto& [name, value] : config.params) text += fmt::format(" {}={}", name, value);
  if (config.lws) {
    const auto [x, y, z] = *config.lws;
    text += fmt::format(" lws={}", x);
    if (y != 1 || z != 1) text += fmt::format("x{}", y);
    if (z != 1) text += fmt::format("x{}", z);
  }
  return text;
}

}  // namespace lwstune
