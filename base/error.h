// Inside the project a failure is an exception. The public functions turn it into a Status.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "lwstune/status.h"

namespace lwstune::internal::inline base {

// Takes the message of a fault that does not stop the work.
using Warn = std::function<void(const std::string&)>;

class Error : public std::runtime_error {
 public:
  Error(StatusCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  StatusCode code() const { return code_; }

 private:
  StatusCode code_;
};

template <class... Args>
[[noreturn]] void fail(StatusCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  fail(StatusCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

inline void require(const Status& status) {
  if (!status.ok()) throw Error(status.code(), status.message());
}

// Runs `action`, putting `context` in front of the message of any failure.
template <class Action>
auto in_context(const std::string& context, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", context, error.what());
  }
}

template <class Action>
Status to_status(Action&& action) {
  try {
    action();
    return {};
  } catch (const Error& error) {
    return {error.code(), error.what()};
  } catch (const std::bad_alloc&) {
    return {StatusCode::kOutOfMemory, "the host is out of memory"};
  } catch (const std::exception& error) {
    return {StatusCode::kDeviceError, error.what()};
  }
}

}  // namespace lwstune::internal::inline base
