// Three lines that define A, B and C, and one that uses them.
#include "base/text.h"
#include "spec/source/macros.h"
#include "spec/source/source_text.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_c_macros(std::string_view input) {
  const std::string code = without_comments(input);
  std::string_view rest = code;
  MacroTable macros;
  for (const char* name : {"A", "B", "C"}) macros[name] = parse_definition(take_until(rest, '\n'));
  size_t steps = 0;
  expand_macros(tokens_in(take_until(rest, '\n')), macros, steps);
}

Seeds c_macros_seeds() {
  return {
      "(x, y) x##y #x /* c */\n(...) A(__VA_ARGS__) C\n 1.5e+3f \\\n \"s\"\nB(a, (b, c)) C // d",
      "(f, rest...) f(0, ##rest)\n() A\n C B\nB()(g) C >>= 'c'"};
}

const bool kHasCMacros = add_target(__FILE__, {fuzz_c_macros, c_macros_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
