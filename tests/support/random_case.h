// Seeded random cases, and what the reference makes of them.
#pragma once

#include <random>

#include "kernels/problem.h"

namespace lwstune::testing {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine_() % (most - least + 1));
  }
  bool one_in(int64_t chances) { return between(1, chances) == 1; }
  template <class Item>
  Item pick(const std::vector<Item>& items) {
    return items[engine_() % items.size()];
  }

 private:
  std::mt19937_64 engine_;
};

// Any type and layout, and padded views a third of the time. `scale` stretches the extents.
internal::CaseFields random_case(const std::string& op, Random& random, int64_t scale = 1);
// An im2col as networks have them: a narrow window, and a dense output.
internal::CaseFields random_layer(Random& random);
// An im2col of wide rows with a few channels.
internal::CaseFields random_first_layer(Random& random);

// Cases that sit on the edges of the kernels' fast paths, or that break other libraries.
std::vector<internal::CaseFields> awkward_cases();

// "op=flatten shape=1x2x3x4".
internal::CaseFields fields_of(const std::string& text);
std::string text_of(const internal::CaseFields& fields);

// Buffers of exactly the views' sizes, so that a checker sees any access beyond them. With a
// `guard`, the output has that many more bytes, which must keep their poison.
struct CaseData {
  CaseData(const internal::Problem& problem, Random& random, int64_t guard);

  std::vector<std::byte> input;
  std::vector<std::byte> poisoned;
  std::vector<std::byte> expected;
};

// How many cases a property test draws: `usual`, times LWSTUNE_TEST_EFFORT if that is set.
int effort(int usual);

}  // namespace lwstune::testing
