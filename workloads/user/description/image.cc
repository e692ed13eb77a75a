#include "workloads/user/description/image.h"

#include "workloads/user/description/fields.h"

namespace lwstune::internal {
namespace {

template <class Meaning>
using Words = std::vector<std::pair<const char*, Meaning>>;

const ImageKind* image_kind(const Json& value) {
  static constexpr auto kKinds = std::to_array<std::pair<const char*, ImageKind>>({
      {"1d", {CL_MEM_OBJECT_IMAGE1D, "image1d_t", {"width"}}},
      {"1d_buffer", {CL_MEM_OBJECT_IMAGE1D_BUFFER, "image1d_buffer_t", {"width"}}},
      {"1d_array", {CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", {"width", "depth"}}},
      {"2d", {CL_MEM_OBJECT_IMAGE2D, "image2d_t", {"width", "height"}}},
      {"2d_array", {CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", {"width", "height", "depth"}}},
      {"3d", {CL_MEM_OBJECT_IMAGE3D, "image3d_t", {"width", "height", "depth"}}},
  });
  Words<const ImageKind*> words;
  for (const auto& [word, kind] : kKinds) words.emplace_back(word, &kind);
  return as_choice(value, words);
}

void read_channels(const Json& value, ImageFormat& format) {
  static const Words<std::pair<cl_channel_order, int64_t>> kOrders{{"r", {CL_R, 1}},
                                                                   {"a", {CL_A, 1}},
                                                                   {"intensity", {CL_INTENSITY, 1}},
                                                                   {"luminance", {CL_LUMINANCE, 1}},
                                                                   {"rg", {CL_RG, 2}},
                                                                   {"ra", {CL_RA, 2}},
                                                                   {"rgba", {CL_RGBA, 4}},
                                                                   {"bgra", {CL_BGRA, 4}},
                                                                   {"argb", {CL_ARGB, 4}}};
  std::tie(format.order, format.channels) = as_choice(value, kOrders);
}

void read_channel_type(const Json& value, ImageFormat& format) {
  using enum DataType;
  static const Words<std::tuple<cl_channel_type, DataType, bool>> kTypes{
      {"f32", {CL_FLOAT, kF32, false}},          {"f16", {CL_HALF_FLOAT, kF16, false}},
      {"unorm8", {CL_UNORM_INT8, kU8, true}},    {"unorm16", {CL_UNORM_INT16, kU16, true}},
      {"snorm8", {CL_SNORM_INT8, kS8, true}},    {"snorm16", {CL_SNORM_INT16, kS16, true}},
      {"u8", {CL_UNSIGNED_INT8, kU8, false}},    {"u16", {CL_UNSIGNED_INT16, kU16, false}},
      {"u32", {CL_UNSIGNED_INT32, kU32, false}}, {"s8", {CL_SIGNED_INT8, kS8, false}},
      {"s16", {CL_SIGNED_INT16, kS16, false}},   {"s32", {CL_SIGNED_INT32, kS32, false}}};
  std::tie(format.channel_type, format.stored_type, format.is_normalised) =
      as_choice(value, kTypes);
}

}  // namespace

ImageFormat parse_image_format(const Json& item) {
  ImageFormat format;
  const Json channels = item.value("channels", Json("rgba"));
  with_required_field(item, "image", [&](const Json& value) { format.kind = image_kind(value); });
  with_required_field(item, "type", [&](const Json& value) { read_channel_type(value, format); });
  in_context("field 'channels'", [&] { read_channels(channels, format); });
  format.name = lowercase(
      fmt::format("{} {} {}", as_text(channels), as_text(item["type"]), as_text(item["image"])));
  return format;
}

SamplerSettings parse_sampler(const Json& item) {
  static const Words<cl_addressing_mode> kModes{{"none", CL_ADDRESS_NONE},
                                                {"clamp", CL_ADDRESS_CLAMP},
                                                {"clamp_to_edge", CL_ADDRESS_CLAMP_TO_EDGE},
                                                {"repeat", CL_ADDRESS_REPEAT},
                                                {"mirrored_repeat", CL_ADDRESS_MIRRORED_REPEAT}};
  static const Words<cl_filter_mode> kFilters{{"nearest", CL_FILTER_NEAREST},
                                              {"linear", CL_FILTER_LINEAR}};
  check_fields(item, {"normalized", "addressing", "filter"});
  SamplerSettings sampler;
  with_field(item, "normalized", [&](const Json& value) { sampler.normalized = as_flag(value); });
  with_field(item, "addressing", [&](const Json& value) {
    sampler.addressing = as_choice(value, kModes);
    if (!sampler.normalized && (sampler.addressing == CL_ADDRESS_REPEAT ||
                                sampler.addressing == CL_ADDRESS_MIRRORED_REPEAT))
      reject("OpenCL defines {} only where 'normalized' is true", as_text(value));
  });
  with_field(item, "filter",
             [&](const Json& value) { sampler.filter = as_choice(value, kFilters); });
  return sampler;
}

}  // namespace lwstune::internal
