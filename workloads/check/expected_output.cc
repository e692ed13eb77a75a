#include "workloads/check/expected_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "spec/kernel/elements.h"

namespace lwstune::internal::inline workloads {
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
constexpr int kDoublingsInAMagnitude = 4;
constexpr size_t kLeastSamplesOfAMagnitude = 16;
// Where that cannot be measured, terms are taken to be up to 1, but their rounding to be at most
// this share of a typical element.
constexpr double kMostUnmeasuredRoundingShare = 1.0 / 64;
// An integer may be rounded the other way, unless that is much of its update.
constexpr double kLeastUpdateForRounding = 4;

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

int magnitude_of(double value) {
  return value == 0 ? INT_MIN
                    : static_cast<int>(std::floor(std::logb(value) / kDoublingsInAMagnitude));
}

// Odd, so that it does not keep to one column.
size_t sampling_step(size_t elements) { return elements / kSampledElements | 1; }

double quantile_of(std::vector<double> values, double quantile) {
  if (values.empty()) return 0;
  const auto at =
      values.begin() + static_cast<ptrdiff_t>(quantile * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

// Of |a - b| over a sample of the elements, where an empty `b` is all zeros. Zeros and values that
// are not finite are left out.
double typical_gap(Bytes a, Bytes b, DataType dtype) {
  const TypeTraits& type = traits(dtype);
  const size_t elements = a.size() / type.size;
  std::vector<double> gaps;
  // Sparse data is read whole.
  for (const size_t step : {sampling_step(elements), size_t{1}}) {
    for (size_t i = 0; i < elements && gaps.size() < 2 * kSampledElements; i += step) {
      const long double other = b.empty() ? 0 : load_element(&b[i * type.size], type);
      const auto gap = static_cast<double>(std::abs(load_element(&a[i * type.size], type) - other));
      if (std::isfinite(gap) && gap > 0) gaps.push_back(gap);
    }
    if (!gaps.empty()) break;
  }
  return quantile_of(std::move(gaps), kTypicalQuantile);
}

}  // namespace

std::string Mismatch::describe_first() const {
  // Enough for a float, or else for a double or a large integer.
  const int digits =
      fmt::format("{:.9g}", first.actual) == fmt::format("{:.9g}", first.expected) ? 17 : 9;
  return fmt::format("{:.{}g}, not {:.{}g}", first.actual, digits, first.expected, digits);
}

std::string Mismatch::describe(int64_t numbers, int64_t per_element) const {
  std::string text = fmt::format("element {} is {}; {} of {} differ", first.index / per_element,
                                 describe_first(), count, numbers);
  if (largest_error > 0)
    text +=
        fmt::format(", by up to {:.3g} at element {}", largest_error, worst.index / per_element);
  return text;
}

bool Mismatch::is_like(const Mismatch& other, double tolerance) const {
  // Rounding may carry a few elements across the tolerance.
  constexpr double kBorderlineShare = 0.01;
  const auto is_close = [](double a, double b, double share) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= share * std::abs(a);
  };
  return first.index == other.first.index &&
         is_close(first.actual, other.first.actual, tolerance) &&
         is_close(static_cast<double>(count), static_cast<double>(other.count),
                  tolerance > 0 ? kBorderlineShare : 0) &&
         (tolerance > 0 || is_close(largest_error, other.largest_error, 0));
}

ExpectedOutput::ExpectedOutput(std::vector<std::byte> values, Bytes before, DataType type,
                               Tolerance tolerance)
    : values_(std::move(values)), before_(before), type_(type), tolerance_(tolerance.share) {
  compares_bits_ = tolerance.is_of_bits && tolerance_ == 0;
  if (tolerance_ == 0) return;
  least_size_ = std::max(1.0, tolerance.least_size);
  least_allowance_ = tolerance.is_of_steps ? 1 : 0;
  typical_value_ = std::max(tolerance.least_size, typical_gap(values_, {}, type));
  if (tolerance.is_of_update) typical_update_ = typical_gap(values_, before, type);
}

int64_t ExpectedOutput::elements() const { return std::ssize(values_) / element_size(type_); }

double ExpectedOutput::loosest_allowance(double expected) const {
  return std::max({least_allowance_, tolerance_ * std::max(least_size_, std::abs(expected)),
                   std::min(tolerance_, kRoundingUlps * epsilon_of(type_)) * typical_value_});
}

double ExpectedOutput::rounding_of(double expected) const {
  const auto found = sensitivity_.find(magnitude_of(expected));
  const double sensitivity = found == sensitivity_.end() ? usual_sensitivity_ : found->second;
  const bool may_round =
      !is_floating(type_) && (typical_update_ == 0 || typical_update_ >= kLeastUpdateForRounding);
  return std::max({rounding_, kSensitivityFactor * sensitivity, may_round ? 1.0 : 0.0});
}

double ExpectedOutput::allowance(double expected, double before) const {
  const double least = rounding_of(expected);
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

void ExpectedOutput::compare(Bytes piece, int64_t offset, std::byte fill,
                             Mismatch& mismatch) const {
  if (std::memcmp(piece.data(), &values_[offset], piece.size()) == 0) return;
  const TypeTraits& type = traits(type_);
  for (int64_t at = 0; at + type.size <= std::ssize(piece); at += type.size) {
    const bool is_unwritten = !unwritten_.empty() && unwritten_[(offset + at) / type.size];
    if (is_unwritten && std::ranges::count(piece.subspan(at, type.size), fill) == type.size)
      continue;
    const long double a = load_element(&piece[at], type);
    const long double b = load_element(&values_[offset + at], type);
    if (compares_bits_ ? std::memcmp(&piece[at], &values_[offset + at], type.size) == 0
                       : a == b || (std::isnan(a) && std::isnan(b))) {
      continue;
    }
    const Mismatch::Element element{(offset + at) / type.size, static_cast<double>(a),
                                    static_cast<double>(b)};
    const auto error = static_cast<double>(std::abs(a - b));
    const bool is_near = !compares_bits_ && !is_unwritten && std::isfinite(error) &&
                         error <= loosest_allowance(element.expected);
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

void ExpectedOutput::allow_rounding_between(Bytes plain, Bytes perturbed, Bytes perturbed_before,
                                            double step) {
  const TypeTraits& type = traits(type_);
  std::map<int, std::vector<double>> by_magnitude;
  std::vector<double> all;
  const size_t stride = sampling_step(elements()) * type.size;
  for (size_t at = 0; at + type.size <= values_.size(); at += stride) {
    long double moved = load_element(&perturbed[at], type) - load_element(&plain[at], type);
    // What is only carried through is no rounding.
    if (!before_.empty())
      moved -= load_element(&perturbed_before[at], type) - load_element(&before_[at], type);
    const auto expected = static_cast<double>(load_element(&values_[at], type));
    if (!std::isfinite(moved) || !std::isfinite(expected)) continue;
    all.push_back(static_cast<double>(std::abs(moved)) / step);
    by_magnitude[magnitude_of(expected)].push_back(all.back());
  }
  usual_sensitivity_ =
      std::max(usual_sensitivity_, quantile_of(std::move(all), kSensitivityQuantile));
  for (const auto& [magnitude, gaps] : by_magnitude) {
    if (gaps.size() < kLeastSamplesOfAMagnitude) continue;
    double& sensitivity = sensitivity_[magnitude];
    sensitivity = std::max(sensitivity, quantile_of(gaps, kSensitivityQuantile));
  }
}

void ExpectedOutput::allow_usual_rounding() {
  const double typical = typical_update_ > 0 ? typical_update_ : typical_value_;
  rounding_ = std::max(rounding_, std::min(kRoundingUlps * epsilon_of(type_),
                                           kMostUnmeasuredRoundingShare * typical));
}

void ExpectedOutput::forget_rounding() {
  rounding_ = usual_sensitivity_ = 0;
  sensitivity_.clear();
}

void ExpectedOutput::find_unwritten(Bytes second_output, std::byte second_fill) {
  const int64_t size = element_size(type_);
  unwritten_.resize(elements());
  for (int64_t i = 0; i < elements(); ++i) {
    unwritten_[i] = std::ranges::count(values().subspan(i * size, size), kPoison) == size &&
                    std::ranges::count(second_output.subspan(i * size, size), second_fill) == size;
  }
  unwritten_count_ = std::count(unwritten_.begin(), unwritten_.end(), true);
}

void ExpectedOutput::take_last_for_unwritten(int64_t count) {
  find_unwritten(values_, kPoison);
  for (int64_t i = 0; i < elements() && unwritten_count_ > count; ++i) {
    if (unwritten_[i]) --unwritten_count_;
    unwritten_[i] = false;
  }
}

void ExpectedOutput::add_to(Census& census) const {
  const TypeTraits& type = traits(type_);
  for (int64_t i = 0, count = elements(); i < count; ++i) {
    const std::byte* element = &values_[i * type.size];
    if (!unwritten_.empty() && unwritten_[i]) continue;
    const auto value = static_cast<double>(load_element(element, type));
    if (!before_.empty() && std::memcmp(element, &before_[i * type.size], type.size) == 0) {
      census.kept += std::isfinite(value) && value != 0 ? 1 : 0;
      continue;
    }
    ++census.written;
    census.not_finite += std::isfinite(value) ? 0 : 1;
    census.infinite += std::isinf(value) ? 1 : 0;
    census.zeros += value == 0 ? 1 : 0;
  }
}

}  // namespace lwstune::internal::inline workloads
