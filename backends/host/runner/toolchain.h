// The compiler of a user's functions, and the processor that it builds for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lwstune::internal::inline backends {

constexpr const char* kUsualCompiler = "cc";

struct Processor {
  std::string architecture{};  // as `uname -m` gives it
  uint64_t features = 0;       // see processor_features.h

  auto operator<=>(const Processor&) const = default;
};

Processor this_processor();

struct Toolchain {
  std::string program{};  // empty where no function is to be built
  // These two are empty until it has been found.
  std::string version{};
  std::string architecture{};
  bool is_elsewhere = false;  // on the machine that has sent the job

  bool is_clang() const { return version.find("clang") != std::string::npos; }
};

// Fails, and says what to install, if it cannot be run.
Toolchain find_toolchain(const std::string& program);
void require_builds_for(const Toolchain& toolchain, const Processor& processor);

// Those for the processor's extensions that the compiler knows. -march=native would mean another
// processor when a board's function is built, or a program that ships it.
std::vector<std::string> processor_options(const Toolchain& toolchain, const Processor& processor);

// A function's entry holds this where a kernel's has its driver's version.
std::string version_for(const Toolchain& toolchain, const Processor& processor);
std::optional<Processor> processor_in_version(const std::string& version);

}  // namespace lwstune::internal::inline backends
