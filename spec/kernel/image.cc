#include "spec/kernel/image.h"

#include "spec/kernel/fields.h"

namespace lwstune::internal::inline spec {
namespace {

template <class Meaning>
using Words = std::vector<std::pair<const char*, Meaning>>;

const ImageKind* image_kind(const Json& value) {
  static constexpr auto kKinds = std::to_array<std::pair<const char*, ImageKind>>({
      {"1d", {ImageType::k1d, "image1d_t", {"width"}}},
      {"1d_buffer", {ImageType::k1dBuffer, "image1d_buffer_t", {"width"}}},
      {"1d_array", {ImageType::k1dArray, "image1d_array_t", {"width", "depth"}}},
      {"2d", {ImageType::k2d, "image2d_t", {"width", "height"}}},
      {"2d_array", {ImageType::k2dArray, "image2d_array_t", {"width", "height", "depth"}}},
      {"3d", {ImageType::k3d, "image3d_t", {"width", "height", "depth"}}},
  });
  Words<const ImageKind*> words;
  for (const auto& [word, kind] : kKinds) words.emplace_back(word, &kind);
  return as_choice(value, words);
}

void read_channels(const Json& value, ImageFormat& format) {
  static const Words<std::pair<ChannelOrder, int64_t>> kOrders{
      {"r", {ChannelOrder::kR, 1}},
      {"a", {ChannelOrder::kA, 1}},
      {"intensity", {ChannelOrder::kIntensity, 1}},
      {"luminance", {ChannelOrder::kLuminance, 1}},
      {"rg", {ChannelOrder::kRg, 2}},
      {"ra", {ChannelOrder::kRa, 2}},
      {"rgba", {ChannelOrder::kRgba, 4}},
      {"bgra", {ChannelOrder::kBgra, 4}},
      {"argb", {ChannelOrder::kArgb, 4}}};
  std::tie(format.order, format.channels) = as_choice(value, kOrders);
}

void read_channel_type(const Json& value, ImageFormat& format) {
  using enum DataType;
  static const Words<std::pair<DataType, bool>> kTypes{
      {"f32", {kF32, false}},    {"f16", {kF16, false}},  {"unorm8", {kU8, true}},
      {"unorm16", {kU16, true}}, {"snorm8", {kS8, true}}, {"snorm16", {kS16, true}},
      {"u8", {kU8, false}},      {"u16", {kU16, false}},  {"u32", {kU32, false}},
      {"s8", {kS8, false}},      {"s16", {kS16, false}},  {"s32", {kS32, false}}};
  std::tie(format.stored_type, format.is_normalised) = as_choice(value, kTypes);
}

}  // namespace

ImageFormat parse_image_format(const Json& item) {
  ImageFormat format;
  const Json channels = item.value("channels", Json("rgba"));
  with_required_field(item, "image", [&](const Json& value) { format.kind = image_kind(value); });
  with_required_field(item, "type", [&](const Json& value) { read_channel_type(value, format); });
  in_context(field_step("channels"), [&] { read_channels(channels, format); });
  format.name = lowercase(
      fmt::format("{} {} {}", as_text(channels), as_text(item["type"]), as_text(item["image"])));
  return format;
}

SamplerSettings parse_sampler(const Json& item) {
  static const Words<Addressing> kModes{{"none", Addressing::kNone},
                                        {"clamp", Addressing::kClamp},
                                        {"clamp_to_edge", Addressing::kClampToEdge},
                                        {"repeat", Addressing::kRepeat},
                                        {"mirrored_repeat", Addressing::kMirroredRepeat}};
  static const Words<bool> kFilters{{"nearest", false}, {"linear", true}};
  check_fields(item, {"normalized", "addressing", "filter"});
  SamplerSettings sampler;
  with_field(item, "normalized", [&](const Json& value) { sampler.normalized = as_flag(value); });
  with_field(item, "addressing", [&](const Json& value) {
    sampler.addressing = as_choice(value, kModes);
    if (!sampler.normalized && (sampler.addressing == Addressing::kRepeat ||
                                sampler.addressing == Addressing::kMirroredRepeat))
      reject("OpenCL defines {} only where 'normalized' is true", as_text(value));
  });
  with_field(item, "filter",
             [&](const Json& value) { sampler.is_linear = as_choice(value, kFilters); });
  return sampler;
}

}  // namespace lwstune::internal::inline spec
