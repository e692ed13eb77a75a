// A line of options, and then a source.
#include "base/text.h"
#include "spec/source/argument_flow.h"
#include "spec/source/options.h"
#include "spec/source/outline.h"
#include "spec/source/readings.h"
#include "spec/source/source_text.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_c_preprocessor(std::string_view input) {
  SourceSet sources{.units = {{0}}, .options = option_words(take_until(input, '\n'))};
  sources.files = {without_comments(input), "#pragma once\n#define H(x) (x + 1)\n"};
  sources.is_predefined = [](const std::string& name) {
    return name.starts_with('_') ? Truth() : Truth(false);
  };
  sources.find_header = [](size_t, std::string_view name) {
    return std::optional<size_t>(name == "<self>" ? 0 : 1);
  };
  all_readings(sources, Excess::kReadEveryArm, [](const LiveCode& code) {
    typedefs_in(code);
    calls_reached(outline_of(code), "k", "x");
    return true;
  });
}

Seeds c_preprocessor_seeds() {
  return {R"(-DN=4 -D "F(x)=x" -UM
#include "h.h"
#if defined(_GPU) && N > H(2)
#define T float
#elif !defined _CPU
#error no device
#else
#undef N
#endif
#ifndef T
typedef struct __attribute__((packed)) { int a[2]; } T;
#endif
_Pragma("unroll") T f(image2d_t i) { return F(read_imagef(i, 0)); }
kernel void k(image2d_t x) { f(x); })",
          "\n" + file_in_tree("examples/kernels/blur.cl")};
}

const bool kHasCPreprocessor = add_target(__FILE__, {fuzz_c_preprocessor, c_preprocessor_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
