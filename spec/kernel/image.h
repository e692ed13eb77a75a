// Images and samplers, as a suite names them.
#pragma once

#include <array>

#include "base/json.h"
#include "lwstune/tensor.h"

namespace lwstune::internal::inline spec {

enum class ImageType { k1d, k1dBuffer, k1dArray, k2d, k2dArray, k3d };
enum class ChannelOrder { kR, kA, kIntensity, kLuminance, kRg, kRa, kRgba, kBgra, kArgb };
enum class Addressing { kNone, kClamp, kClampToEdge, kRepeat, kMirroredRepeat };

struct ImageKind {
  ImageType code;
  const char* type_name;  // in OpenCL C
  // The fields that give its extents, from the width on.
  std::array<const char*, 3> fields;
};

struct ImageFormat {
  const ImageKind* kind = nullptr;
  ChannelOrder order = ChannelOrder::kRgba;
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
  Addressing addressing = Addressing::kClampToEdge;
  bool is_linear = false;
};

SamplerSettings parse_sampler(const Json& item);

}  // namespace lwstune::internal::inline spec
