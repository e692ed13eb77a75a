#include "backends/opencl/runner/cl_image.h"

#include <algorithm>

#include "backends/opencl/runner/image_codes.h"

namespace lwstune::internal::inline backends {
namespace {

constexpr std::array<size_t, 3> kOrigin{};

// A later stage may read what an earlier one has written.
cl_mem_flags image_flags(bool is_written) {
  return is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
}

bool has_format(cl_context context, const ImageFormat& wanted, bool is_written) {
  const auto list = [&](cl_uint room, cl_image_format* formats) {
    cl_uint count = 0;
    check_cl(cl().GetSupportedImageFormats(context, image_flags(is_written),
                                           cl_code_of(wanted.kind->code), room, formats, &count),
             "clGetSupportedImageFormats");
    return count;
  };
  std::vector<cl_image_format> formats(list(0, nullptr));
  if (!formats.empty()) list(formats.size(), formats.data());
  return std::ranges::any_of(formats, [&](const cl_image_format& format) {
    return format.image_channel_order == cl_format_of(wanted).image_channel_order &&
           format.image_channel_data_type == cl_format_of(wanted).image_channel_data_type;
  });
}

cl_device_info limit_of(const ImageKind& kind, size_t axis) {
  if (kind.code == ImageType::k1dBuffer) return CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
  if (kind.code == ImageType::k3d) {
    return std::array<cl_device_info, 3>{CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                         CL_DEVICE_IMAGE3D_MAX_DEPTH}[axis];
  }
  if (std::string_view(kind.fields[axis]) == "depth") return CL_DEVICE_IMAGE_MAX_ARRAY_SIZE;
  return axis == 0 ? CL_DEVICE_IMAGE2D_MAX_WIDTH : CL_DEVICE_IMAGE2D_MAX_HEIGHT;
}

}  // namespace

std::string image_objection(ClRunner& runner, const ImageShape& shape, bool is_written) {
  const ImageFormat& format = shape.format;
  cl_device_id device = runner.device().handle;
  if (cl_query<cl_bool>("clGetDeviceInfo", cl().GetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT) ==
      CL_FALSE)
    return fmt::format("the device has no images, and it needs the format {}", format.name);
  if (!has_format(runner.programs().context(), format, is_written))
    return fmt::format("the device lacks the image format {}", format.name);
  if (is_written && format.kind->code == ImageType::k3d &&
      !has_extension(device, "cl_khr_3d_image_writes"))
    return fmt::format("the device cannot write to the image format {}", format.name);
  for (size_t axis = 0; axis < 3 && format.kind->fields[axis] != nullptr; ++axis) {
    const auto most = cl_query<size_t>("clGetDeviceInfo", cl().GetDeviceInfo, device,
                                       limit_of(*format.kind, axis));
    if (shape.region[axis] <= most) continue;
    return fmt::format("an image of the format {} has a {} of {}, and the device allows {}",
                       format.name, format.kind->fields[axis], shape.region[axis], most);
  }
  return "";
}

ClImage::ClImage(ClRunner& runner, const ImageShape& shape, bool is_written)
    : runner_(runner), shape_(shape) {
  const ImageType kind = shape.format.kind->code;
  const cl_image_format format = cl_format_of(shape.format);
  cl_image_desc description{};
  description.image_type = cl_code_of(kind);
  description.image_width = shape.region[0];
  (kind == ImageType::k1dArray ? description.image_array_size : description.image_height) =
      shape.region[1];
  (kind == ImageType::k2dArray ? description.image_array_size : description.image_depth) =
      shape.region[2];
  if (kind == ImageType::k1dBuffer) {
    pixels_ = create_buffer(runner.programs().context(), bytes());
    description.buffer = pixels_.get();
  }
  image_ = cl_create("clCreateImage", cl().CreateImage, runner.programs().context(),
                     image_flags(is_written), &format, &description, nullptr);
}

int64_t ClImage::bytes() const {
  const auto [width, height, depth] = shape_.region;
  return static_cast<int64_t>(width * height * depth) * shape_.format.channels *
         element_size(shape_.format.stored_type);
}

// NVIDIA's driver refuses to copy from a buffer to an array of rows.
bool ClImage::needs_host_copy() const { return shape_.format.kind->code == ImageType::k1dArray; }

void ClImage::copy(cl_mem from, int64_t from_offset, cl_mem to, int64_t to_offset) const {
  check_cl(cl().EnqueueCopyBuffer(runner_.queue(), from, to, from_offset, to_offset, bytes(), 0,
                                  nullptr, nullptr),
           "clEnqueueCopyBuffer");
}

void ClImage::load(const DeviceMemory& buffer, int64_t offset) const {
  cl_mem from = cl_handle_of(buffer);
  if (pixels_) return copy(from, offset, pixels_.get(), 0);
  if (needs_host_copy()) {
    std::vector<std::byte> pixels;
    runner_.read(buffer, offset, bytes(), [&](std::span<const std::byte> piece) {
      pixels.insert(pixels.end(), piece.begin(), piece.end());
    });
    return check_cl(
        cl().EnqueueWriteImage(runner_.queue(), handle(), CL_TRUE, kOrigin.data(),
                               shape_.region.data(), 0, 0, pixels.data(), 0, nullptr, nullptr),
        "clEnqueueWriteImage");
  }
  check_cl(cl().EnqueueCopyBufferToImage(runner_.queue(), from, handle(), offset, kOrigin.data(),
                                         shape_.region.data(), 0, nullptr, nullptr),
           "clEnqueueCopyBufferToImage");
}

void ClImage::store(const DeviceMemory& buffer, int64_t offset) const {
  cl_mem to = cl_handle_of(buffer);
  if (pixels_) return copy(pixels_.get(), 0, to, offset);
  if (needs_host_copy()) {
    std::vector<std::byte> pixels(bytes());
    check_cl(cl().EnqueueReadImage(runner_.queue(), handle(), CL_TRUE, kOrigin.data(),
                                   shape_.region.data(), 0, 0, pixels.data(), 0, nullptr, nullptr),
             "clEnqueueReadImage");
    return runner_.write(buffer, offset, pixels);
  }
  check_cl(cl().EnqueueCopyImageToBuffer(runner_.queue(), handle(), to, kOrigin.data(),
                                         shape_.region.data(), offset, 0, nullptr, nullptr),
           "clEnqueueCopyImageToBuffer");
}

cl_mem cl_handle_of(const DeviceMemory& memory) {
  if (const auto* image = dynamic_cast<const ClImage*>(&memory)) return image->handle();
  return dynamic_cast<const ClBuffer&>(memory).handle();
}

}  // namespace lwstune::internal::inline backends
