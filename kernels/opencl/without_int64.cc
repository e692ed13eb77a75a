#include "kernels/opencl/without_int64.h"

#include <array>
#include <string_view>

namespace lwstune::internal {
namespace {

struct Replacement {
  std::string_view wide;
  std::string_view narrow;
};

// opencl_variants_test fails on any use that is missing here.
constexpr std::array<Replacement, 7> kReplacements{{
    {"typedef ulong index_t;",
     "#error \"offsets of 2 GiB or more need 64-bit integers, which this device lacks\""},
    {"ulong in_start", "uint in_start"},
    {"ulong out_start", "uint out_start"},
    {"local ulong ", "local uint2 "},
    {"as_uint2((ulong)ONE)", "(uint2)((uint)ONE_LOW, (uint)ONE_HIGH)"},
    // A shift by 32 is a shift by 0, so these two avoid it.
    {"(uint)(upsample(high, low) >> bits)", "(low >> bits | high << 1 << (31 - bits))"},
    {"(uint)(0xffffffffUL << (8 * clamp(count, 0, 4)))",
     "(count >= 4 ? 0U : 0xffffffffU << (8 * max(count, 0)))"},
}};

}  // namespace

std::string without_int64(std::string text) {
  for (const auto& [wide, narrow] : kReplacements) {
    for (size_t at = text.find(wide); at != std::string::npos; at = text.find(wide, at)) {
      text.replace(at, wide.size(), narrow);
    }
  }
  return text;
}

}  // namespace lwstune::internal
