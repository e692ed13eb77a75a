// Scores a selector's choices at any sizes: a network with one hidden layer. It computes in
// integers, so every machine ranks the choices alike.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/json.h"

namespace lwstune::internal::inline runtime {

constexpr size_t kMaxChoices = 32;

// A number that follows from one size, with 256 for 1.
struct SizeInput {
  enum class Kind {
    kLog,        // to base 2
    kAlignment,  // how often 2 divides it, up to five times
    kWaste,      // the logarithm of how much it grows when rounded up to whole tiles
  };
  Kind kind = Kind::kLog;
  size_t axis = 0;
  int64_t tile = 1;

  int16_t of(std::span<const int64_t> sizes) const;
  auto operator<=>(const SizeInput&) const = default;
};

struct ScoreNetwork {
  static constexpr int kOne = 256;
  // Both layers' first input is this constant, whose weight is the bias.
  static constexpr int16_t kBiasInput = 8 * kOne;
  static constexpr size_t kMaxInputs = 31;
  static constexpr size_t kUnits = 15;
  // With these, no sum leaves 32 bits.
  static constexpr int16_t kLargestWeight = 4095;
  static constexpr int32_t kLargestUnit = 16383;

  using Scores = std::array<int32_t, kMaxChoices>;

  // The lower, the faster. Writes one for each choice.
  void score(std::span<const int64_t> sizes, Scores& scores) const;

  Json to_json() const;
  // Fails unless it is well-formed.
  static ScoreNetwork from_json(const Json& value, size_t axes);

  std::vector<SizeInput> inputs;
  std::array<std::array<int16_t, kMaxInputs + 1>, kUnits> hidden{};
  std::vector<std::array<int16_t, kUnits + 1>> output{};  // by choice
};

}  // namespace lwstune::internal::inline runtime
