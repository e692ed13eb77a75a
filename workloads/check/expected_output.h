// What one of a user's buffers must hold after a launch, and how near a candidate must come.
//
// The tolerance is a share of the size of the data: of the element, or of a typical element if that
// is larger, since a sum that cancels is no more exact for being small. For a buffer that is
// updated in place it is a share of the update. Errors that rounding alone explains pass too, up to
// tolerance * max(1, |expected|).
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spec/kernel/element_layout.h"

namespace lwstune::internal::inline workloads {

struct Tolerance {
  double share = 0;
  bool is_of_update = false;
  bool is_of_steps =
      false;                // the integers stand for fractions, so one may be rounded the other way
  double least_size = 0;    // of a sum: that of its terms, since they may cancel
  bool is_of_bits = false;  // where the share is 0: -0 is not 0, and one NaN is not another
};

struct Mismatch {
  struct Element {
    int64_t index = 0;
    double actual = 0;
    double expected = 0;
  };

  int64_t count = 0;
  Element first{};
  Element worst{};
  double largest_error = 0;
  bool may_be_rounding = true;  // if the kernel proves to be that sensitive
  int64_t newly_written = 0;    // of the count: where the expected output was left unwritten

  // "element 9 is 100, not 0.5; 3 of 64 differ, by up to 99.5 at element 9"
  std::string describe(int64_t numbers, int64_t per_element) const;
  // "100, not 0.5"
  std::string describe_first() const;
  // Whether both seem to come from one output, but for rounding.
  bool is_like(const Mismatch& other, double tolerance) const;
};

class ExpectedOutput {
 public:
  ExpectedOutput() = default;
  // `before` is what a buffer that is also read held before the launch, and empty for any other. It
  // must outlive this.
  ExpectedOutput(std::vector<std::byte> values, Bytes before, DataType type, Tolerance tolerance);

  Bytes values() const { return values_; }
  int64_t elements() const;

  // `piece` begins at the byte `offset` of the values. What is unwritten must still hold `fill`.
  void compare(Bytes piece, int64_t offset, std::byte fill, Mismatch& mismatch) const;

  // The kernel's own outputs differ by this much from run to run.
  void allow_error(double error);
  // The second output comes from inputs that differ by `step` units in their last place, as does
  // what this buffer held before, if it is read.
  void allow_rounding_between(Bytes plain, Bytes perturbed, Bytes perturbed_before, double step);
  // For a kernel whose rounding cannot be measured, since it reads no fractions.
  void allow_usual_rounding();
  void forget_rounding();

  // An element that holds the poison, and `second_fill` in the second output, is unwritten.
  void find_unwritten(Bytes second_output, std::byte second_fill);
  // Of sorted values, whose places say nothing: the last `count` that hold the poison are.
  void take_last_for_unwritten(int64_t count);
  int64_t unwritten() const { return unwritten_count_; }

  // Of the elements that the launch wrote.
  struct Census {
    int64_t written = 0;
    int64_t not_finite = 0;
    int64_t infinite = 0;
    int64_t zeros = 0;
    int64_t kept = 0;  // of the others: finite, and not 0
  };
  void add_to(Census& census) const;

 private:
  double loosest_allowance(double expected) const;
  double rounding_of(double expected) const;
  double allowance(double expected, double before) const;

  std::vector<std::byte> values_;
  Bytes before_;
  DataType type_ = DataType::kU8;
  double tolerance_ = 0;
  bool compares_bits_ = false;
  double least_size_ = 1;
  double least_allowance_ = 0;
  double typical_value_ = 0;
  double typical_update_ = 0;
  double rounding_ = 0;
  // By the magnitude of the expected value, so that large elements excuse no error in small ones.
  std::map<int, double> sensitivity_;
  double usual_sensitivity_ = 0;  // for the magnitudes that are rare
  std::vector<bool> unwritten_;   // empty if all are written
  int64_t unwritten_count_ = 0;
};

}  // namespace lwstune::internal::inline workloads
