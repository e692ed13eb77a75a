#include "spec/kernel/size_draws.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace lwstune::internal::inline spec {
namespace {

// With more ranges, the corners are a sample.
constexpr size_t kMostCorners = 16;
// A condition such as N % 3 == 0 is met within this many steps.
constexpr int64_t kMostSteps = 1024;
constexpr int kRepairPasses = 8;
constexpr int kDrawsForASize = 16;

bool holds(const Node& condition, std::span<const int64_t> sizes) {
  const double value = evaluate_tree(condition, sizes);
  return std::isfinite(value) && value != 0;
}

bool uses_place(const Node& node, size_t place) {
  return (node.operation == Operation::kVariable && node.place == place) ||
         std::ranges::any_of(node.operands, [&](auto& one) { return uses_place(*one, place); });
}

// The standard's distributions differ between libraries, and a suite's own sizes must not.
double fraction(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

// A multiple of `step` close to `size`, or `size` where the range has none.
int64_t aligned(const Covers::Axis& axis, int64_t size, int64_t step) {
  int64_t multiple = (size + step / 2) / step * step;
  if (multiple < std::max<int64_t>(1, axis.least)) multiple += step;
  if (multiple > axis.most) multiple -= step;
  return multiple >= std::max<int64_t>(1, axis.least) ? multiple : size;
}

int64_t prime_from(int64_t size) {
  constexpr int64_t kLargestDivisor = 100000;
  const auto is_prime = [](int64_t n) {
    for (int64_t divisor = 2; divisor * divisor <= n && divisor < kLargestDivisor; ++divisor) {
      if (n % divisor == 0) return false;
    }
    return n > 2;
  };
  while (!is_prime(size)) ++size;
  return size;
}

// At `share` of the way through the range, in the logarithm.
double along(const Covers::Axis& axis, double share) {
  const double least = std::max(0.5, static_cast<double>(axis.least));
  return least * std::pow((static_cast<double>(axis.most) + 1) / least, share);
}

}  // namespace

SizeDraws::SizeDraws(Covers covers, Conditions conditions, uint64_t seed)
    : covers_(std::move(covers)), conditions_(std::move(conditions)), random_(seed) {}

template <class Of>
SizeValues SizeDraws::with_ranges(SizeValues sizes, Of of) const {
  int64_t place = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Covers::Axis& axis = covers_.axes()[i];
    if (axis.is_range) sizes[i] = std::clamp<int64_t>(of(axis, place++), axis.least, axis.most);
  }
  return sizes;
}

int64_t SizeDraws::with_random_alignment(const Covers::Axis& axis, double size) {
  const int64_t whole = std::clamp(static_cast<int64_t>(size), axis.least, axis.most);
  const auto most_bits = std::min<uint64_t>(10, std::bit_width(static_cast<uint64_t>(whole)));
  if (random_() % 2 == 0 || most_bits < 3) return whole;
  return aligned(axis, whole, int64_t{1} << (2 + random_() % (most_bits - 2)));
}

std::optional<SizeValues> SizeDraws::scattered(int least_zero_bits) {
  std::optional<SizeValues> repaired;
  for (int draw = 0; draw < kDrawsForASize; ++draw) {
    const SizeValues& listed = covers_.listed()[random_() % covers_.listed().size()];
    const SizeValues drawn = with_ranges(listed, [&](const Covers::Axis& axis, int64_t) {
      const int64_t size = with_random_alignment(axis, along(axis, fraction(random_)));
      return aligned(axis, size, int64_t{1} << least_zero_bits);
    });
    repaired = nearest(drawn);
    // Sizes from beyond a limit such as M * N <= 2**20 would crowd at its edge.
    if (repaired && volume_of(*repaired) >= 0.9 * volume_of(drawn)) break;
  }
  return repaired;
}

std::optional<SizeValues> SizeDraws::random() { return scattered(0); }

std::optional<SizeValues> SizeDraws::round() {
  return scattered(4 + static_cast<int>(random_() % 5));
}

std::optional<SizeValues> SizeDraws::near(SizeValues sizes) {
  const double reach = fraction(random_);
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Covers::Axis& axis = covers_.axes()[i];
    const double factor = std::exp(reach * (fraction(random_) - 0.5));
    if (axis.is_range)
      sizes[i] = with_random_alignment(axis, static_cast<double>(sizes[i]) * factor);
  }
  return nearest(std::move(sizes));
}

// If no value of this size is enough, it is left at its least, for the next to go on from.
bool SizeDraws::meet(const Node& condition, size_t axis, SizeValues& sizes) const {
  const Covers::Axis& range = covers_.axes()[axis];
  const int64_t wanted = sizes[axis];
  const auto works = [&](int64_t size) {
    sizes[axis] = std::clamp(size, range.least, range.most);
    return holds(condition, sizes);
  };
  for (int64_t step = 1; step <= std::min(kMostSteps, range.most - range.least); ++step) {
    if (works(wanted - step) || works(wanted + step)) return true;
  }
  const auto power = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(wanted)));
  SizeValues others = sizes;
  others.insert(others.end(), {power, 2 * power, range.most, range.least});
  const auto found = std::ranges::find_if(others, works);
  if (found == others.end()) return false;
  int64_t good = sizes[axis];
  for (int64_t bad = wanted; std::abs(good - bad) > 1;) {
    const int64_t middle = std::midpoint(good, bad);
    (works(middle) ? good : bad) = middle;
  }
  return works(good);
}

std::optional<SizeValues> SizeDraws::nearest(SizeValues sizes, const Conditions& more) {
  Conditions all = conditions_;
  all.insert(all.end(), more.begin(), more.end());
  for (int pass = 0; pass < kRepairPasses * static_cast<int>(1 + all.size()); ++pass) {
    const auto broken =
        std::ranges::find_if(all, [&](const Tree& one) { return !holds(*one, sizes); });
    if (broken == all.end()) return sizes;
    const size_t first = random_() % sizes.size();
    bool is_met = false;
    for (size_t step = 0; step < sizes.size() && !is_met; ++step) {
      const size_t axis = (first + step) % sizes.size();
      if (covers_.axes()[axis].is_range && uses_place(**broken, axis))
        is_met = meet(**broken, axis, sizes);
    }
    if (!is_met) break;
    // Two may undo each other's step, as N % 3 == 0 and N % 4 == 0 do, so they are met as one.
    if (pass >= std::ssize(all) && broken != all.begin()) {
      all.front() = std::make_shared<Node>(Node{
          .operation = Operation::kChoose, .operands = {all.front(), *broken, constant_node(0)}});
      *broken = constant_node(1);
    }
  }
  return std::nullopt;
}

void SizeDraws::add_nearest(const SizeValues& sizes, std::vector<SizeValues>& to) {
  std::optional<SizeValues> found = nearest(sizes);
  if (found && std::ranges::count(to, *found) == 0) to.push_back(*std::move(found));
}

std::vector<SizeValues> SizeDraws::ends() {
  const auto ranges = std::ranges::count(covers_.axes(), true, &Covers::Axis::is_range);
  const size_t corners = size_t{1} << ranges;
  const SizeValues& largest = *std::ranges::max_element(covers_.listed(), {}, volume_of);
  std::vector<SizeValues> found;
  const auto add = [&](const SizeValues& listed, size_t corner) {
    const auto end_of = [&](const Covers::Axis& axis, int64_t place) {
      return (corner >> place & 1) != 0 ? axis.most : axis.least;
    };
    add_nearest(with_ranges(listed, end_of), found);
  };
  for (const SizeValues& listed : covers_.listed()) {
    add(listed, 0);
    add(listed, corners - 1);
  }
  for (size_t corner = 1; corner < std::min(corners, kMostCorners); ++corner)
    add(largest, corners <= kMostCorners ? corner : random_());
  return found;
}

std::vector<SizeValues> SizeDraws::awkward(std::span<const int64_t> tiles) {
  using Axis = Covers::Axis;
  std::vector<SizeValues> found = ends();
  size_t turn = 0;
  const auto add = [&](auto of) {
    add_nearest(with_ranges(covers_.listed()[turn++ % covers_.listed().size()], of), found);
  };
  // The ranges get different values, in case a kernel takes them for equal.
  for (size_t i = 0; i < std::max<size_t>(2, covers_.listed().size()); ++i) {
    add([&](const Axis& axis, int64_t place) {
      return prime_from(static_cast<int64_t>(along(axis, i % 2 == 0 ? 0.3 : 0.55)) + 6 * place);
    });
  }
  add([](const Axis& axis, int64_t place) { return (axis.least | 1) + 2 * place; });
  for (int64_t odd = 0; odd < std::ranges::count(covers_.axes(), true, &Axis::is_range); ++odd) {
    add([&](const Axis& axis, int64_t place) {
      return place == odd ? (axis.most - 1) | 1 : aligned(axis, axis.least + 32, 64);
    });
  }
  for (const int64_t tile : tiles) {
    for (const int64_t offset : {-1, 0, 1}) {
      add([&](const Axis& axis, int64_t place) {
        const int64_t first = std::max<int64_t>(1, (axis.least - offset + tile - 1) / tile);
        // Exactly on a tile, an odd multiple fits no larger one.
        return (offset == 0 ? (first | 1) + 2 * place : first + place) * tile + offset;
      });
    }
  }
  std::ranges::stable_sort(found, {}, volume_of);
  return found;
}

double volume_of(std::span<const int64_t> sizes) {
  double volume = 1;
  for (const int64_t size : sizes) volume *= static_cast<double>(std::max<int64_t>(1, size));
  return volume;
}

}  // namespace lwstune::internal::inline spec
