// One argument of a user's kernel.
#pragma once

#include "base/diagnostic.h"
#include "spec/kernel/by_value.h"
#include "spec/kernel/element_layout.h"
#include "spec/kernel/image.h"

namespace lwstune::internal::inline spec {

// How an output is compared.
enum class Comparison { kEach, kSum, kSorted, kNone };

// The data behind a buffer or an image.
struct KernelBuffer {
  enum class Role { kIn, kOut, kInOut, kScratch };
  Role role = Role::kIn;
  ElementLayout element = ElementLayout::of(DataType::kF32);
  bool is_normalised = false;
  bool is_cold = false;  // in no cache when a launch starts
  int64_t bytes = 0;     // 0 where they depend on the candidate
  uint64_t seed = 0;
  Comparison check = Comparison::kNone;
  DataFile expected{};
  std::optional<double> tolerance{};

  bool is_written() const { return role != Role::kIn; }
  bool is_checked() const { return check != Comparison::kNone; }
  bool is_poisoned() const { return element.all_start_as({Contents::Kind::kPoison}); }
  // Whether what it holds before a launch is an input.
  bool is_read() const { return role == Role::kScratch ? !is_poisoned() : role != Role::kOut; }
  // Whether a launch may depend on what the last one left in it.
  bool is_restored() const { return is_written() && !(role == Role::kOut && is_poisoned()); }
};

struct KernelArg {
  enum class Kind { kScalar, kStruct, kLocal, kNull, kSampler, kBuffer, kImage };
  Kind kind = Kind::kScalar;
  std::string name{};
  DataType type = DataType::kF32;  // u8 for a buffer with fields

  ByValue value{};
  SamplerSettings sampler{};
  ImageFormat image{};
  // The count of a buffer or of local memory, or an image's region.
  std::vector<Expression> extents{};
  KernelBuffer buffer{};  // local memory has only its element
  bool has_fields = false;
  // Its type is that of an array with a `shape`, which nobody chose with the kernel in mind.
  bool is_array = false;
  int64_t row_bytes = 0;  // of the last axis, where an array has several
  bool has_own_init = false;
  size_t slot = 0;  // its buffer's place among the case's

  bool has_buffer() const { return kind == Kind::kBuffer || kind == Kind::kImage; }
  // These fail if an extent is not positive.
  int64_t elements(const Params& values) const;
  int64_t bytes(const Params& values) const;
  ImageShape image_shape(const Params& values) const;
};

inline std::string argument_label(size_t place, const std::string& name) {
  return "argument " + std::to_string(place) + (name.empty() ? "" : " (" + name + ")");
}

// `label` is such as "argument 1 (y)".
inline std::vector<PathStep> path_to_argument(std::string label) {
  return {field_step("args"), argument_step(std::move(label))};
}

KernelArg parse_kernel_arg(const Json& item, const ParseContext& context);

}  // namespace lwstune::internal::inline spec
