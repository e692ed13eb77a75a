#include "spec/expression/expression.h"

#include "base/error.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_expression(std::string_view input) {
  NameScope scope{"N", "M"};
  scope.add_variable("P", {0.5, -3, 1e18}, ValueKind::kFraction);
  for (const Arithmetic arithmetic : {Arithmetic::kFloating, Arithmetic::kInteger}) {
    const Expression expression(std::string(input), scope, arithmetic);
    for (const int64_t n : {INT64_MIN, int64_t{-1}, int64_t{0}, INT64_MAX})
      expression.at(std::array<int64_t, 3>{n, -1, 2});
    const Params values{{"N", 64}, {"M", 3}, {"P", 1}};
    expression.value_on_integers(values);
    expression.value(values);
  }
  Expression(std::string(input), scope)({{"N", 64}, {"M", 3}, {"P", 1}});
}

Seeds expression_seeds() {
  return {"ceil_div(N, M) * 2 + round_up(N, 8) % 5", "1 < M <= 4 and not N & 1 or P > 0.25",
          "N >> 2 ? min(N, M, 7) : -max(!N, 1 << M)",
          "2 ** M // 3 if N != 0x10 else (N in [1, 2])"};
}

const bool kHasExpression = add_target(__FILE__, {fuzz_expression, expression_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
