#pragma once

#include "kernels/problem.h"
#include "tuner/io/json.h"

namespace lwstune::internal {

// A valid case, in a form that can be sent to another process.
struct Case {
  std::string config_id;
  std::string origin;         // for messages: the file, and the case's place in it
  std::string spec;           // JSON
  const OpDef* op = nullptr;  // null for a user's kernel
  std::string kernel_hash{};  // these two are for a user's kernel; see Entry
  std::string case_hash{};
  std::vector<std::string> files{};  // the sources and data that it names

  std::string source_hash_on(const DeviceId& device) const {
    return op != nullptr ? source_hash(*op, device.backend) : kernel_hash;
  }
  // A user's kernel is never launched with another case's winner.
  bool is_worth_borrowing(const LaunchConfig& config) const;
};

Case op_case(const CaseFields& fields, std::string origin);

// `item` is a suite's case with one value for each size. Its files are relative to `folder`.
Case kernel_case(const Json& item, const std::string& folder, std::string origin);

}  // namespace lwstune::internal
