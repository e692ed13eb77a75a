#pragma once

namespace lwstune::internal::inline bench {

// The order is A B, B A, A B, so that neither side of a comparison always follows the other.
constexpr bool base_goes_first(int process) { return process % 2 == 1; }

}  // namespace lwstune::internal::inline bench
