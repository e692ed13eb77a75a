// Images and samplers, as a suite names them.
#pragma once

#include <array>

#include "base/json.h"
#include "lwstune/cl_handles.h"
#include "lwstune/tensor.h"

namespace lwstune::internal {

struct ImageKind {
  cl_mem_object_type code;
  const char* type_name;  // in OpenCL C
  // The fields that give its extents, from the width on.
  std::array<const char*, 3> fields;
};

struct ImageFormat {
  const ImageKind* kind = nullptr;
  cl_channel_order order = 0;
  cl_channel_type channel_type = 0;
  int64_t channels = 0;
  DataType stored_type = DataType::kU8;
  bool is_normalised = false;
  std::string name{};  // "rgba f32 2d"

  auto operator<=>(const ImageFormat&) const = default;
};

// From the fields `image`, `type` and `channels`.
ImageFormat parse_image_format(const Json& item);

// With its extents as OpenCL's regions have them: a 1d_array's layers are the second.
struct ImageShape {
  ImageFormat format;
  std::array<size_t, 3> region{1, 1, 1};

  auto operator<=>(const ImageShape&) const = default;
};

struct SamplerSettings {
  bool normalized = false;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

SamplerSettings parse_sampler(const Json& item);

}  // namespace lwstune::internal
