#include "spec/values/data_type.h"

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace lwstune {

int element_size(DataType dtype) { return internal::traits(dtype).size; }

namespace internal::inline spec {

std::span<const TypeTraits> all_types() {
  using enum DataType;
  using enum Encoding;
  static constexpr auto kTypes = std::to_array<TypeTraits>({
      {kU8, "u8", 1, kUnsigned, 1},
      {kS8, "s8", 1, kSigned, 1},
      {kQs8, "qs8", 1, kFixedPoint, 0},
      {kQasymm8, "qasymm8", 1, kAsymmetric, 0},
      {kQasymm8Signed, "qasymm8_signed", 1, kAsymmetric, 0},
      {kQsymm8, "qsymm8", 1, kSymmetric, 0},
      {kU16, "u16", 2, kUnsigned, 1},
      {kS16, "s16", 2, kSigned, 1},
      {kQs16, "qs16", 2, kFixedPoint, 0},
      {kQsymm16, "qsymm16", 2, kSymmetric, 0},
      {kF16, "f16", 2, kFloat, 0x3c00},
      {kBf16, "bf16", 2, kFloat, 0x3f80},
      {kU32, "u32", 4, kUnsigned, 1},
      {kS32, "s32", 4, kSigned, 1},
      {kF32, "f32", 4, kFloat, 0x3f800000},
      {kU64, "u64", 8, kUnsigned, 1},
      {kS64, "s64", 8, kSigned, 1},
      {kF64, "f64", 8, kFloat, 0x3ff0000000000000},
  });
  return kTypes;
}

const TypeTraits& traits(DataType dtype) {
  const auto index = static_cast<size_t>(dtype);
  if (index >= all_types().size()) reject("{} is not a DataType", index);
  return all_types()[index];
}

DataType parse_dtype(std::string_view text) {
  const std::string name = lowercase(trimmed(text));
  std::vector<std::string> known;
  for (const TypeTraits& type : all_types()) {
    if (type.name == name) return type.dtype;
    known.emplace_back(type.name);
  }
  reject("unknown type '{}'; the types are {}", text, join(known, ", "));
}

std::string_view layout_name(Layout layout) { return layout == Layout::kNchw ? "nchw" : "nhwc"; }

Layout parse_layout(std::string_view text) {
  const std::string name = lowercase(trimmed(text));
  if (name == "nchw") return Layout::kNchw;
  if (name == "nhwc") return Layout::kNhwc;
  reject("unknown layout '{}'; the layouts are nchw and nhwc", text);
}

}  // namespace internal::inline spec
}  // namespace lwstune
