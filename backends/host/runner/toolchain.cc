#include "backends/host/runner/toolchain.h"

#include <sys/utsname.h>

#include <algorithm>
#include <sstream>

#include "backends/host/runner/processor_features.h"
#include "base/error.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kBeforeProcessor = "; ";

std::string first_line_from(const std::string& program, const char* flag) {
  Finished finished{};
  const Status status = to_status([&] { finished = run_to_end({program, flag}); });
  if (!status.ok()) {
    fail(StatusCode::kDeviceError,
         "a function needs a C or C++ compiler: {}. Install GCC or Clang (Debian: apt-get install "
         "{}), or name one with --compiler, which builds here for a board too",
         status.message(), program.starts_with("aarch64") ? "g++-aarch64-linux-gnu" : "g++");
  }
  if (finished.code != 0 || trimmed(finished.out).empty())
    reject("--compiler: {} is not GCC or Clang: it does not answer {}", program, flag);
  return printable(trimmed(split(finished.out, "\n").front()));
}

Words options_for(const std::string& architecture, const Words& features) {
  const auto has = [&](const char* name) { return std::ranges::count(features, name) > 0; };
  if (architecture == "aarch64") {
    // GCC's intrinsics for these need the later base.
    std::string option = has("fp16") || has("dotprod") ? "-march=armv8.2-a" : "-march=armv8-a";
    for (const std::string& name : features) option += "+" + name;
    return {option};
  }
  Words options;
  for (const std::string& name : features) options.push_back("-m" + name);
  // Highway 1.0 does not compile for these processors without it.
  if (has("avx512vbmi2")) options.emplace_back("-DHWY_WANT_AVX3_DL");
  return options;
}

}  // namespace

Processor this_processor() {
  utsname system{};
  uname(&system);
  return {system.machine, lwt_features_here()};
}

Toolchain find_toolchain(const std::string& program) {
  Toolchain found{program, first_line_from(program, "--version"),
                  std::string(split(first_line_from(program, "-dumpmachine"), "-").front())};
  // GCC begins with the name that it was called by.
  if (const size_t rest = found.version.find(" (");
      !found.is_clang() && rest == found.version.find(' '))
    found.version.replace(0, rest == std::string::npos ? 0 : rest, "gcc");
  return found;
}

void require_builds_for(const Toolchain& toolchain, const Processor& processor) {
  if (toolchain.architecture == processor.architecture) return;
  reject("--compiler: {} builds for {}, but the device is {}", toolchain.program,
         toolchain.architecture, processor.architecture);
}

Words processor_options(const Toolchain& toolchain, const Processor& processor) {
  const std::string& architecture = processor.architecture;
  const lwt_feature* table = architecture == "aarch64" ? lwt_aarch64_features : lwt_x86_64_features;
  Words features;
  for (size_t i = 0; table[i].name != nullptr; ++i) {
    if ((processor.features >> i & 1) != 0) features.emplace_back(table[i].name);
  }
  const auto are_known = [&](const Words& names) {
    Words command = options_for(architecture, names);
    command.insert(command.begin(), {toolchain.program, "-fsyntax-only", "-x", "c", "/dev/null"});
    return run_to_end(command).code == 0;
  };
  if (!are_known(features))
    std::erase_if(features, [&](const std::string& name) { return !are_known({name}); });
  return options_for(architecture, features);
}

std::string version_for(const Toolchain& toolchain, const Processor& processor) {
  return fmt::format("{}{}{} {:x}", toolchain.version, kBeforeProcessor, processor.architecture,
                     processor.features);
}

std::optional<Processor> processor_in_version(const std::string& version) {
  const size_t at = version.rfind(kBeforeProcessor);
  if (at == std::string::npos) return std::nullopt;
  Processor processor;
  std::istringstream words(version.substr(at + kBeforeProcessor.size()));
  words >> processor.architecture >> std::hex >> processor.features;
  return words ? std::optional(processor) : std::nullopt;
}

}  // namespace lwstune::internal::inline backends
