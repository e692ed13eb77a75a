// Finds covered sizes: at random, to learn from, and the awkward ones, at which kernels go wrong.
#pragma once

#include <random>

#include "spec/expression/tree.h"
#include "spec/kernel/covers.h"

namespace lwstune::internal::inline spec {

// Their variables are the sizes. Each must be other than 0.
using Conditions = std::vector<Tree>;

class SizeDraws {
 public:
  // Every size that it gives meets `conditions`.
  SizeDraws(Covers covers, Conditions conditions, uint64_t seed);

  const Covers& covers() const { return covers_; }

  // Even in the logarithm. Applications favour multiples of powers of two, so about half are.
  std::optional<SizeValues> random();
  // The same, but every range's value is a multiple of 16 or more, where it has one.
  std::optional<SizeValues> round();
  // Within about half of each size.
  std::optional<SizeValues> near(SizeValues sizes);

  // The corners of the ranges, or the nearest sizes that meet the conditions.
  std::vector<SizeValues> ends();
  // Those, odd sizes, primes, and sizes on either side of each tile. The smallest come first.
  std::vector<SizeValues> awkward(std::span<const int64_t> tiles);

  // Close to `sizes`, and meeting `more` too.
  std::optional<SizeValues> nearest(SizeValues sizes, const Conditions& more = {});

 private:
  // With each range's value from `of`, which takes its axis and its place among the ranges.
  template <class Of>
  SizeValues with_ranges(SizeValues sizes, Of of) const;
  std::optional<SizeValues> scattered(int least_zero_bits);
  int64_t with_random_alignment(const Covers::Axis& axis, double size);
  bool meet(const Node& condition, size_t axis, SizeValues& sizes) const;
  void add_nearest(const SizeValues& sizes, std::vector<SizeValues>& to);

  Covers covers_;
  Conditions conditions_;
  std::mt19937_64 random_;
};

// The product of the sizes, as a rough measure of their cost.
double volume_of(std::span<const int64_t> sizes);

}  // namespace lwstune::internal::inline spec
