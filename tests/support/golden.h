// Arm Compute Library's outputs for 90 cases, as hashes.
#pragma once

#include <span>

#include "kernels/problem.h"

namespace lwstune::testing {

struct GoldenCase {
  internal::CaseFields fields;
  std::vector<std::byte> input;
  std::vector<int64_t> output_dims;
  std::string output_sha256;
  std::string config_id;  // empty where the file has none
};

std::vector<GoldenCase> golden_cases();

std::string sha256(std::span<const std::byte> bytes);

}  // namespace lwstune::testing
