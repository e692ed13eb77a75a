// Inside the project a failure is an exception. The public functions turn it into a Status.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/diagnostic.h"
#include "lwstune/status.h"

namespace lwstune::internal::inline base {

// Takes the message of a fault that does not stop the work.
using Warn = std::function<void(const std::string&)>;
using WarnOf = std::function<void(const Diagnostic&)>;

class Error : public std::runtime_error {
 public:
  Error(StatusCode code, Diagnostic diagnostic)
      : std::runtime_error(diagnostic.message()), code_(code), diagnostic_(std::move(diagnostic)) {}
  Error(StatusCode code, const std::string& text) : Error(code, Diagnostic{text}) {}

  StatusCode code() const { return code_; }
  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  StatusCode code_;
  Diagnostic diagnostic_;
};

template <class... Args>
[[noreturn]] void fail(StatusCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  fail(StatusCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

[[noreturn]] inline void reject(Diagnostic diagnostic) {
  throw Error(StatusCode::kInvalidArgument, std::move(diagnostic));
}

template <class... Args>
[[noreturn]] void reject_field(std::string name, fmt::format_string<Args...> format,
                               Args&&... args) {
  reject(
      Diagnostic{fmt::format(format, std::forward<Args>(args)...), {field_step(std::move(name))}});
}

inline void require(const Status& status) {
  if (!status.ok()) throw Error(status.code(), status.message());
}

// Runs `action`, putting these steps in front of the path of any failure.
template <class Action>
auto in_path(const std::vector<PathStep>& steps, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.code(), error.diagnostic().within(steps));
  }
}

template <class Action>
auto in_context(const PathStep& step, Action&& action) {
  return in_path({step}, std::forward<Action>(action));
}

template <class Action>
std::optional<Error> failure_of(Action&& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(StatusCode::kOutOfMemory, "the host is out of memory");
  } catch (const std::exception& error) {
    return Error(StatusCode::kDeviceError, error.what());
  }
}

template <class Action>
Status to_status(Action&& action) {
  const std::optional<Error> failure = failure_of(std::forward<Action>(action));
  return failure ? Status(failure->code(), failure->what()) : Status();
}

}  // namespace lwstune::internal::inline base
