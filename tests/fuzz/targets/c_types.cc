#include "capture/analysis/live_code.h"
#include "capture/analysis/padding.h"
#include "capture/analysis/type_names.h"
#include "spec/kernel/unions.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_c_types(std::string_view input) {
  KernelVariant variant;
  variant.program.files = variant.program.paths = {written("k.cl", input)};
  may_contain_union(variant, "S");
  const std::vector<LiveCode> readings = live_code_of({.files = {{"", std::string(input)}}}, {});
  underlying_type(readings, "S");
  for (const LiveCode& code : readings) without_padding(std::string(32, 'x'), code, "k", 0);
}

Seeds c_types_seeds() {
  return {"typedef float3 V; typedef struct { char a; short b[2]; V c; } S; kernel void k(S s) {}",
          "struct in { uchar a, b[1 + 2]; int c; }; typedef struct s { struct in v[2]; long w; "
          "unsigned char z; } S;\nkernel void k(const S s, global int* y) {}",
          "typedef union { int i[8]; float f; } U; typedef U S; kernel void k(S s) {}"};
}

const bool kHasCTypes = add_target(__FILE__, {fuzz_c_types, c_types_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
