#include "workloads/user/expected_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "workloads/user/elements.h"

namespace lwstune::internal {
namespace {

constexpr size_t kSampledElements = 4096;
// Low, so that a buffer's large elements do not hide errors in its small ones.
constexpr double kTypicalQuantile = 0.25;
// A sum of thousands of terms in another order is off by up to this many units in the last place.
constexpr double kRoundingUlps = 256;
// Rounding of the value that is updated may be this share of a typical update, or else the last two
// units in its last place. More could hide a missing term.
constexpr double kRoundingShareOfUpdate = 1.0 / 16;
constexpr double kLeastUpdateUlps = 2;
// How far outputs move when inputs change in their last bits: high, but below the few elements that
// a threshold flips. Another order of operations moves them by up to this factor more.
constexpr double kSensitivityQuantile = 0.9;
constexpr double kSensitivityFactor = 64;

// 0 for integers.
double epsilon_of(DataType type) {
  switch (type) {
    case DataType::kBf16:
      return 0x1p-7;
    case DataType::kF16:
      return 0x1p-10;
    case DataType::kF32:
      return 0x1p-23;
    default:
      return type == DataType::kF64 ? 0x1p-52 : 0;
  }
}

// Of |a - b| over a sample of the elements, where an empty `b` is all zeros. Values that are not
// finite are left out, and so are zeros unless `counts_zeros`.
double quantile_of_gaps(Bytes a, Bytes b, DataType dtype, double quantile, bool counts_zeros) {
  const TypeTraits& type = traits(dtype);
  const size_t elements = a.size() / type.size;
  std::vector<double> gaps;
  // Odd, so that it does not keep to one column. Sparse data is then read whole.
  for (const size_t step : {elements / kSampledElements | 1, size_t{1}}) {
    for (size_t i = 0; i < elements && gaps.size() < 2 * kSampledElements; i += step) {
      const long double other = b.empty() ? 0 : load_element(&b[i * type.size], type);
      const auto gap = static_cast<double>(std::abs(load_element(&a[i * type.size], type) - other));
      if (std::isfinite(gap) && (counts_zeros || gap > 0)) gaps.push_back(gap);
    }
    if (!gaps.empty()) break;
  }
  if (gaps.empty()) return 0;
  const auto at =
      gaps.begin() + static_cast<ptrdiff_t>(quantile * static_cast<double>(gaps.size()));
  std::ranges::nth_element(gaps, at);
  return *at;
}

}  // namespace

std::string Mismatch::describe(int64_t elements) const {
  std::string text = fmt::format("element {} is {:.9g}, not {:.9g}; {} of {} differ", first.index,
                                 first.actual, first.expected, count, elements);
  if (largest_error > 0)
    text += fmt::format(", by up to {:.3g} at element {}", largest_error, worst.index);
  return text;
}

ExpectedOutput::ExpectedOutput(std::vector<std::byte> values, Bytes before, DataType type,
                               Tolerance tolerance)
    : values_(std::move(values)), before_(before), type_(type), tolerance_(tolerance.share) {
  if (tolerance_ == 0) return;
  typical_value_ = quantile_of_gaps(values_, {}, type, kTypicalQuantile, false);
  if (tolerance.is_of_update)
    typical_update_ = quantile_of_gaps(values_, before, type, kTypicalQuantile, false);
}

int64_t ExpectedOutput::elements() const { return std::ssize(values_) / element_size(type_); }

double ExpectedOutput::loosest_allowance(double expected) const {
  return std::max(tolerance_ * std::max(1.0, std::abs(expected)),
                  std::min(tolerance_, kRoundingUlps * epsilon_of(type_)) * typical_value_);
}

double ExpectedOutput::allowance(double expected, double before) const {
  const double least = is_floating(type_) ? rounding_ : std::max(1.0, rounding_);
  if (typical_update_ == 0 || !std::isfinite(before)) {
    // Zeros have no size to judge by.
    if (typical_value_ == 0) return INFINITY;
    return std::max(least, tolerance_ * std::max(std::abs(expected), typical_value_));
  }
  const double ulp = epsilon_of(type_) * std::max(std::abs(expected), std::abs(before));
  return std::max({least, tolerance_ * std::max(std::abs(expected - before), typical_update_),
                   std::clamp(kRoundingShareOfUpdate * typical_update_, kLeastUpdateUlps * ulp,
                              kRoundingUlps * ulp)});
}

void ExpectedOutput::compare(Bytes piece, int64_t offset, Mismatch& mismatch) const {
  if (std::memcmp(piece.data(), &values_[offset], piece.size()) == 0) return;
  const TypeTraits& type = traits(type_);
  for (int64_t at = 0; at + type.size <= std::ssize(piece); at += type.size) {
    const long double a = load_element(&piece[at], type);
    const long double b = load_element(&values_[offset + at], type);
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    const Mismatch::Element element{(offset + at) / type.size, static_cast<double>(a),
                                    static_cast<double>(b)};
    const auto error = static_cast<double>(std::abs(a - b));
    const bool is_unwritten = !unwritten_.empty() && unwritten_[element.index];
    const bool is_near =
        !is_unwritten && std::isfinite(error) && error <= loosest_allowance(element.expected);
    if (is_near) {
      const long double before = before_.empty() ? 0 : load_element(&before_[offset + at], type);
      if (error <= allowance(element.expected, static_cast<double>(before))) continue;
    }
    if (mismatch.count++ == 0) mismatch.first = element;
    if (std::isfinite(error) && error > mismatch.largest_error) {
      mismatch.largest_error = error;
      mismatch.worst = element;
    }
    mismatch.may_be_rounding = mismatch.may_be_rounding && is_near;
    mismatch.newly_written += is_unwritten ? 1 : 0;
  }
}

void ExpectedOutput::allow_error(double error) {
  // Two runs do not show the worst.
  constexpr double kMargin = 4;
  rounding_ = std::max(rounding_, kMargin * error);
}

void ExpectedOutput::allow_rounding_between(Bytes one, Bytes other) {
  rounding_ =
      std::max(rounding_, kSensitivityFactor *
                              quantile_of_gaps(one, other, type_, kSensitivityQuantile, true));
}

void ExpectedOutput::find_unwritten(Bytes initial, Bytes second_initial, Bytes second_output) {
  const size_t size = element_size(type_);
  unwritten_.resize(elements());
  for (size_t i = 0; i < unwritten_.size(); ++i) {
    unwritten_[i] = std::memcmp(&values_[i * size], &initial[i * size], size) == 0 &&
                    std::memcmp(&second_output[i * size], &second_initial[i * size], size) == 0;
  }
  unwritten_count_ = std::count(unwritten_.begin(), unwritten_.end(), true);
}

ExpectedOutput::Census ExpectedOutput::census() const {
  const TypeTraits& type = traits(type_);
  Census census;
  for (int64_t i = 0, count = elements(); i < count; ++i) {
    const std::byte* element = &values_[i * type.size];
    if (!unwritten_.empty() && unwritten_[i]) continue;
    if (!before_.empty() && std::memcmp(element, &before_[i * type.size], type.size) == 0) continue;
    const auto value = static_cast<double>(load_element(element, type));
    ++census.written;
    census.not_finite += std::isfinite(value) ? 0 : 1;
    census.infinite += std::isinf(value) ? 1 : 0;
    census.zeros += value == 0 ? 1 : 0;
  }
  return census;
}

}  // namespace lwstune::internal
