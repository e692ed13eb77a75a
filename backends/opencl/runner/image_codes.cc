#include "backends/opencl/runner/image_codes.h"

#include <array>
#include <map>

namespace lwstune::internal::inline backends {

cl_mem_object_type cl_code_of(ImageType type) {
  constexpr std::array kCodes{CL_MEM_OBJECT_IMAGE1D,       CL_MEM_OBJECT_IMAGE1D_BUFFER,
                              CL_MEM_OBJECT_IMAGE1D_ARRAY, CL_MEM_OBJECT_IMAGE2D,
                              CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D};
  return kCodes.at(static_cast<size_t>(type));
}

cl_addressing_mode cl_code_of(Addressing addressing) {
  constexpr std::array kCodes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE,
                              CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT};
  return kCodes.at(static_cast<size_t>(addressing));
}

cl_image_format cl_format_of(const ImageFormat& format) {
  using enum DataType;
  constexpr std::array<cl_channel_order, 9> kOrders{
      CL_R, CL_A, CL_INTENSITY, CL_LUMINANCE, CL_RG, CL_RA, CL_RGBA, CL_BGRA, CL_ARGB};
  static const std::map<DataType, cl_channel_type> kNormalised{
      {kU8, CL_UNORM_INT8}, {kU16, CL_UNORM_INT16}, {kS8, CL_SNORM_INT8}, {kS16, CL_SNORM_INT16}};
  static const std::map<DataType, cl_channel_type> kPlain{
      {kF32, CL_FLOAT},          {kF16, CL_HALF_FLOAT},     {kU8, CL_UNSIGNED_INT8},
      {kU16, CL_UNSIGNED_INT16}, {kU32, CL_UNSIGNED_INT32}, {kS8, CL_SIGNED_INT8},
      {kS16, CL_SIGNED_INT16},   {kS32, CL_SIGNED_INT32}};
  return {kOrders.at(static_cast<size_t>(format.order)),
          (format.is_normalised ? kNormalised : kPlain).at(format.stored_type)};
}

}  // namespace lwstune::internal::inline backends
