// The three benchmarks of a case.
#pragma once

#include <array>

namespace lwstune::internal::inline bench {

enum class Role { kTuned, kDefault, kCopy };
inline constexpr std::array kRoles{Role::kTuned, Role::kDefault, Role::kCopy};

constexpr const char* role_name(Role role) {
  if (role == Role::kTuned) return "tuned";
  return role == Role::kDefault ? "default" : "copy";
}

}  // namespace lwstune::internal::inline bench
