#include "runtime/database/score_network.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace lwstune::internal::inline runtime {
namespace {

constexpr std::array<std::string_view, 3> kInputNames{"log", "alignment", "waste"};

// Within 0.012. The parabola bends the line between two powers.
int fixed_log2(uint64_t size) {
  // A double holds the power, and then the bits below the leading one.
  const auto bits = std::bit_cast<uint64_t>(static_cast<double>(static_cast<int64_t>(size)));
  const int line = static_cast<int>(bits >> 44) - 1023 * 256;
  const int rest = line & 255;
  return line + (rest * (256 - rest) * 88 >> 16);
}

template <size_t kLength>
int32_t dot(const int16_t* a, const int16_t* b) {
  int32_t sum = 0;
  for (size_t i = 0; i < kLength; ++i) sum += a[i] * b[i];
  return sum;
}

// A stored row has only the weights that are used, and then the bias.
template <size_t kLength>
Json stored_row(const std::array<int16_t, kLength>& row, size_t used) {
  Json stored = std::vector<int16_t>(row.begin() + 1, row.begin() + 1 + used);
  stored.push_back(row.front());
  return stored;
}

template <size_t kLength>
void read_row(const Json& stored, size_t used, std::array<int16_t, kLength>& row) {
  for (size_t i = 0; i <= used; ++i) {
    const int64_t weight = stored.at(i);
    if (weight !=
        std::clamp<int64_t>(weight, -ScoreNetwork::kLargestWeight, ScoreNetwork::kLargestWeight))
      reject("a weight is too large");
    row[i == used ? 0 : i + 1] = static_cast<int16_t>(weight);
  }
}

[[gnu::always_inline]] inline int16_t input_at(const SizeInput& input,
                                               std::span<const int64_t> sizes) {
  using Kind = SizeInput::Kind;
  const auto& [kind, axis, tile] = input;
  const auto size = static_cast<uint64_t>(std::max<int64_t>(1, sizes[axis]));
  if (kind == Kind::kLog) return static_cast<int16_t>(fixed_log2(size));
  if (kind == Kind::kAlignment) return static_cast<int16_t>(std::countr_zero(size | 32) * 256);
  const auto step = static_cast<uint64_t>(tile);
  const uint64_t whole =
      (step & (step - 1)) == 0 ? (size + step - 1) & -step : (size + step - 1) / step * step;
  return static_cast<int16_t>(fixed_log2(whole) - fixed_log2(size));
}

}  // namespace

int16_t SizeInput::of(std::span<const int64_t> sizes) const { return input_at(*this, sizes); }

void ScoreNetwork::score(std::span<const int64_t> sizes, Scores& scores) const {
  std::array<int16_t, kMaxInputs + 1> values{kBiasInput};
  for (size_t i = 0; i < inputs.size(); ++i) values[i + 1] = input_at(inputs[i], sizes);
  constexpr size_t kHalf = (kMaxInputs + 1) / 2;
  std::array<int32_t, kUnits + 1> sums{kBiasInput << 8};
  for (size_t i = 0; i < kUnits; ++i) sums[i + 1] = dot<kHalf>(hidden[i].data(), values.data());
  for (size_t i = 0; i < kUnits && inputs.size() >= kHalf; ++i)
    sums[i + 1] += dot<kHalf>(&hidden[i][kHalf], &values[kHalf]);
  std::array<int16_t, kUnits + 1> units;
  for (size_t i = 0; i <= kUnits; ++i)
    units[i] = static_cast<int16_t>(std::clamp(sums[i] >> 8, 0, kLargestUnit));
  for (size_t i = 0; i < output.size(); ++i)
    scores[i] = dot<kUnits + 1>(output[i].data(), units.data());
}

Json ScoreNetwork::to_json() const {
  Json value{{"inputs", Json::array()}, {"hidden", Json::array()}, {"output", Json::array()}};
  for (const SizeInput& input : inputs)
    value["inputs"].push_back(
        {kInputNames.at(static_cast<size_t>(input.kind)), input.axis, input.tile});
  for (const auto& row : hidden) value["hidden"].push_back(stored_row(row, inputs.size()));
  for (const auto& row : output) value["output"].push_back(stored_row(row, kUnits));
  return value;
}

ScoreNetwork ScoreNetwork::from_json(const Json& value, size_t axes) {
  ScoreNetwork network;
  for (const Json& input : value.at("inputs")) {
    const auto* name = std::ranges::find(kInputNames, input.at(0).get<std::string>());
    const SizeInput& added = network.inputs.emplace_back(SizeInput{
        static_cast<SizeInput::Kind>(name - kInputNames.begin()), input.at(1), input.at(2)});
    if (name == kInputNames.end() || added.axis >= axes || added.tile < 1 || added.tile > INT32_MAX)
      reject("an input is not known");
  }
  if (network.inputs.size() > kMaxInputs || value.at("output").size() > kMaxChoices)
    reject("the network is too large");
  for (size_t i = 0; i < kUnits; ++i)
    read_row(value.at("hidden").at(i), network.inputs.size(), network.hidden[i]);
  for (const Json& row : value.at("output")) read_row(row, kUnits, network.output.emplace_back());
  return network;
}

}  // namespace lwstune::internal::inline runtime
