// The steps of verdict_on(), which would take any exception for a reason.
#include "capture/analysis/live_code.h"
#include "capture/analysis/memory_use.h"
#include "capture/analysis/races.h"
#include "capture/analysis/rounding.h"
#include "spec/source/group_use.h"
#include "spec/source/outline.h"
#include "spec/source/reach.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_kernel_analysis(std::string_view input) {
  for (const LiveCode& code : live_code_of({.files = {{"", std::string(input)}}}, {})) {
    const Outline outline = outline_of(code);
    const std::vector<ReachedCode> reached = code_reached_from(outline, "k");
    group_use_of(reached);
    loose_rounding_in({}, code, reached);
    race_risk_of(memory_use_of(code, outline, "k"), {.axes = 2, .global = {8, 8, 0}}, {});
  }
}

Seeds kernel_analysis_seeds() {
  return {R"(typedef struct { int at; int list[2]; } Item;
void put(global int* to, int at) { to[at] = 1; }
int sign(int v) { if (v < 0) return 0; else return 1; }
kernel void k(global const int* x, global int* y, int n, global Item* items) {
  int i = get_global_id(0), row = get_global_id(1);
  if (i >= n) return;
  for (int j = 0; j < 4; ++j) y[(row * n + i) * 4 + j] += x[j] << 1;
  put(y + 2, mad24(i, 3, sign(items[i].list[1]) ? items->at : -1));
})",
          R"(#pragma OPENCL FP_CONTRACT OFF
constant float kTable[2] = {1.5f, 2};
kernel void k(write_only image2d_t out, global float* y, local int* t) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  size_t i = at.x / 2 % 8 + sizeof(float4);
  do { switch (i & 3) { case 0: continue; default: break; } } while (--i);
  while (i < 9) vstore4(vload4(i++, y) * kTable[0], at.y, &y[16]);
  atomic_add(t, get_local_id(0));
  *(global uint*)y = 0x10u;
  write_imagef(out, at, (float4)(0));
})"};
}

const bool kHasKernelAnalysis = add_target(__FILE__, {fuzz_kernel_analysis, kernel_analysis_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
