#pragma once

#include <string>
#include <utility>

namespace lwstune {

enum class StatusCode {
  kOk,
  kInvalidArgument,  // a description, buffer or file is wrong
  kIllegalLaunch,    // the launch configuration does not fit this case or device
  kBuildFailed,      // the message holds the compiler's log
  kWrongOutput,      // a kernel's output cannot serve as the reference
  kOutOfMemory,
  kDeviceError,
  kIoError,
};

// The outcome of a call. The library reports failure this way and throws nothing.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(StatusCode code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == StatusCode::kOk; }
  StatusCode code() const { return code_; }
  const std::string& message() const { return message_; }

 private:
  StatusCode code_ = StatusCode::kOk;
  std::string message_;
};

}  // namespace lwstune
