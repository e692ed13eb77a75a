#include <nlohmann/json.hpp>

#include "formats/t1/python/evaluate.h"
#include "formats/t1/python/translate.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_python_expression(std::string_view input) {
  const python::Names names{
      .constants = {{"N", 64}, {"Sizes", {4, 8}}},
      .parameters = {{"A", {-1, 2, 8}}, {"B", {0.5, 4}}, {"T", {"float", "half"}}}};
  const python::Node node = python::parse(input);
  python::parameters_of(node, names);
  // What a suite cannot say may still have a value.
  attempt([&] { python::translate(node, names); });
  attempt([&] { python::translate_size(node, names); });
  python::evaluate(node, names, {{"A", 2}, {"B", 0.5}, {"T", "half"}});
}

Seeds python_expression_seeds() {
  return {"[2**i for i in range(1, 9, 2) if i % 3] + [0] * 2",
          "N // A * math.ceil(B / 3) - Sizes[-1]",
          "1 < A <= max(A) and not (T == 'float' or A in (1, 2))",
          "sum(abs(k) << 1 for k in list(range(3))) if ~A & 1 else round(1e3) >> int(True)",
          "min([len(Sizes), floor(2.5), -A ** 2])"};
}

const bool kHasPythonExpression =
    add_target(__FILE__, {fuzz_python_expression, python_expression_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
