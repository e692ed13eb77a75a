#include "spec/source/condition.h"
#include "spec/source/tokens.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_c_condition(std::string_view input) { evaluate_constant(tokens_in(input)); }

Seeds c_condition_seeds() {
  return {"(1 << 4) / 3 % 2 >= -0x10u && !NAME || ~07L",
          "'a' == 97 ? 1 - 2 * 3 : 4 >> 1 ^ 5 | 6 & 9223372036854775807"};
}

const bool kHasCCondition = add_target(__FILE__, {fuzz_c_condition, c_condition_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
