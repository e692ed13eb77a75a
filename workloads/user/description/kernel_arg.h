// One argument of a user's kernel.
#pragma once

#include "workloads/user/description/by_value.h"
#include "workloads/user/description/contents.h"
#include "workloads/user/description/image.h"

namespace lwstune::internal {

// How an output is compared.
enum class Comparison { kEach, kSum, kSorted, kNone };

// The data behind a buffer or an image.
struct KernelBuffer {
  enum class Role { kIn, kOut, kInOut, kScratch };
  Role role = Role::kIn;
  DataType type = DataType::kF32;
  bool is_normalised = false;
  int64_t bytes = 0;  // 0 where they depend on the candidate
  Contents init{};
  uint64_t seed = 0;
  Comparison check = Comparison::kNone;
  DataFile expected{};
  std::optional<double> tolerance{};

  bool is_written() const { return role != Role::kIn; }
  bool is_checked() const { return check != Comparison::kNone; }
  // Whether a launch depends on what it held before.
  bool is_read() const {
    if (role == Role::kScratch) return init.kind != Contents::Kind::kPoison;
    return role != Role::kOut;
  }
};

struct KernelArg {
  enum class Kind { kScalar, kStruct, kLocal, kNull, kSampler, kBuffer, kImage };
  Kind kind = Kind::kScalar;
  std::string name{};
  DataType type = DataType::kF32;

  ByValue value{};
  SamplerSettings sampler{};
  ImageFormat image{};
  // The count of a buffer or of local memory, or an image's region.
  std::vector<Expression> extents{};
  KernelBuffer buffer{};
  bool has_own_init = false;
  size_t slot = 0;  // its buffer's place among the case's

  bool has_buffer() const { return kind == Kind::kBuffer || kind == Kind::kImage; }
  // These fail if an extent is not positive.
  int64_t elements(const Params& values) const;
  ImageShape image_shape(const Params& values) const;
};

KernelArg parse_kernel_arg(const Json& item, const ParseContext& context);

}  // namespace lwstune::internal
