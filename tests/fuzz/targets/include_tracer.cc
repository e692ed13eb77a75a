// A line of options, and then a source.
#include "spec/source/include_tracer.h"

#include "base/text.h"
#include "spec/kernel/macro_uses.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_include_tracer(std::string_view input) {
  const std::string text = confined(input);
  std::string_view source = text;
  const std::string options(take_until(source, '\n'));
  find_macro_uses({}, trace_kernel_source({written("k.cl", source)}, options, {}).paths);
}

Seeds include_tracer_seeds() {
  return {
      "-I headers -DH=offset.clh\n#include \"plain.cl\"\n# include <offset.clh>\n#define S(x) "
      "#x\n#include S(H)\n",
      "-Iheaders -cl-fast-relaxed-math\n" + released_file("suites/own/scale.cl")};
}

const bool kHasIncludeTracer = add_target(__FILE__, {fuzz_include_tracer, include_tracer_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
