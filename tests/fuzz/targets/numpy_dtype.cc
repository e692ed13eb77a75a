#include "spec/kernel/numpy_dtype.h"

#include "base/error.h"
#include "spec/kernel/python_literal.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_numpy_dtype(std::string_view input) {
  const std::optional<PythonLiteral> literal = parse_python_literal(input);
  if (!literal) reject("it is no literal");
  numpy_dtype(*literal);
}

Seeds numpy_dtype_seeds() {
  return {"'<f4'", "u\"float32\"", "[('a', '>i2', (2, 3)), (('t\\xe9', 'b'), [('c', '|V8')], 4L)]",
          "('<U3', (2,))", "'<M8[ns]'"};
}

const bool kHasNumpyDtype = add_target(__FILE__, {fuzz_numpy_dtype, numpy_dtype_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
