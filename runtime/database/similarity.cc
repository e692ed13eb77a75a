#include "runtime/database/similarity.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "runtime/database/device_likeness.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline runtime {
namespace {

// In doublings. Further apart, one case is bound by launching and the other by memory.
constexpr double kFarthestSize = 5;
// A lost power of two in an extent counts as this much of a doubling.
constexpr double kAlignmentWeight = 0.25;

double doublings(int64_t size) { return std::log2(std::max(1.0, static_cast<double>(size))); }

bool is_digit(char c) { return c >= '0' && c <= '9'; }

double axis_distance(int64_t a, int64_t b) {
  // Which vector widths apply depends on the powers of two in the extents.
  const auto alignment = [](int64_t size) {
    return std::countr_zero(static_cast<uint64_t>(size) | 16);
  };
  return std::abs(doublings(a) - doublings(b)) +
         kAlignmentWeight * std::abs(alignment(a) - alignment(b));
}

std::optional<double> distance_between(std::span<const int64_t> a, std::span<const int64_t> b) {
  if (a.size() != b.size()) return std::nullopt;
  double size = 0;
  double shape = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    size += doublings(a[i]) - doublings(b[i]);
    shape += axis_distance(a[i], b[i]);
  }
  if (std::abs(size) > kFarthestSize) return std::nullopt;
  return shape + std::abs(size);
}

}  // namespace

int64_t likeness_of(const DeviceId& a, const DeviceId& b) {
  if (a.name == b.name) return INT64_MAX;
  const int64_t by_name = lwt_likeness(lwt_name_of(a.name.c_str()), lwt_name_of(b.name.c_str()));
  return by_name == 0 && a.vendor == b.vendor ? 1 : by_name;
}

CaseProfile::CaseProfile(std::string_view config_id) {
  // In a user's id the sizes follow '=', and any other digit is part of a name.
  const bool named_sizes = config_id.find('=') != std::string_view::npos;
  for (std::string_view word : split(config_id, "_")) {
    const auto types = all_types();
    const auto type = std::ranges::find(types, word, &TypeTraits::name);
    if (!named_sizes && !family_.empty() && type != types.end()) {
      family_ += "_" + std::to_string(type->size);
      continue;
    }
    // An order of axes, such as "o0x2x1", has no sizes.
    const bool is_name =
        family_.empty() || (word.size() > 1 && word[0] == 'o' && is_digit(word[1]));
    const size_t literal = named_sizes ? word.find('=') : is_name ? word.size() : 0;
    family_.append("_").append(word.substr(0, literal));
    word.remove_prefix(std::min(literal, word.size()));
    while (!word.empty()) {
      if (!is_digit(word.front())) {
        family_ += word.front();
        word.remove_prefix(1);
        continue;
      }
      int64_t value = 0;
      const auto parsed = std::from_chars(word.data(), word.data() + word.size(), value);
      word.remove_prefix(parsed.ptr - word.data());
      family_ += '#';
      sizes_.push_back(value);
    }
  }
}

std::optional<double> CaseProfile::distance_to(std::string_view config_id) const {
  const CaseProfile other(config_id);
  return other.family_ == family_ ? distance_between(sizes_, other.sizes_) : std::nullopt;
}

double shape_distance(const Params& a, const Params& b) {
  double distance = 0;
  for (const auto& [name, size] : a)
    distance += b.contains(name) ? axis_distance(size, b.at(name)) : 0;
  return distance;
}

}  // namespace lwstune::internal::inline runtime
