#include "workloads/user/output/device_image.h"

#include <algorithm>

namespace lwstune::internal {
namespace {

constexpr std::array<size_t, 3> kOrigin{};

// A later stage may read what an earlier one has written.
cl_mem_flags image_flags(bool is_written) {
  return is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
}

bool has_format(cl_context context, const ImageFormat& wanted, bool is_written) {
  const auto list = [&](cl_uint room, cl_image_format* formats) {
    cl_uint count = 0;
    check_cl(cl().GetSupportedImageFormats(context, image_flags(is_written), wanted.kind->code,
                                           room, formats, &count),
             "clGetSupportedImageFormats");
    return count;
  };
  std::vector<cl_image_format> formats(list(0, nullptr));
  if (!formats.empty()) list(formats.size(), formats.data());
  return std::ranges::any_of(formats, [&](const cl_image_format& format) {
    return format.image_channel_order == wanted.order &&
           format.image_channel_data_type == wanted.channel_type;
  });
}

cl_device_info limit_of(const ImageKind& kind, size_t axis) {
  if (kind.code == CL_MEM_OBJECT_IMAGE1D_BUFFER) return CL_DEVICE_IMAGE_MAX_BUFFER_SIZE;
  if (kind.code == CL_MEM_OBJECT_IMAGE3D) {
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
  if (is_written && format.kind->code == CL_MEM_OBJECT_IMAGE3D &&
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

DeviceImage::DeviceImage(ClRunner& runner, const ImageShape& shape, bool is_written)
    : runner_(runner), shape_(shape) {
  const cl_mem_object_type kind = shape.format.kind->code;
  const cl_image_format format{shape.format.order, shape.format.channel_type};
  cl_image_desc description{};
  description.image_type = kind;
  description.image_width = shape.region[0];
  (kind == CL_MEM_OBJECT_IMAGE1D_ARRAY ? description.image_array_size : description.image_height) =
      shape.region[1];
  (kind == CL_MEM_OBJECT_IMAGE2D_ARRAY ? description.image_array_size : description.image_depth) =
      shape.region[2];
  if (kind == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    pixels_ = create_buffer(runner.programs().context(), bytes());
    description.buffer = pixels_.get();
  }
  image_ = cl_create("clCreateImage", cl().CreateImage, runner.programs().context(),
                     image_flags(is_written), &format, &description, nullptr);
}

int64_t DeviceImage::bytes() const {
  const auto [width, height, depth] = shape_.region;
  return static_cast<int64_t>(width * height * depth) * shape_.format.channels *
         element_size(shape_.format.stored_type);
}

// NVIDIA's driver refuses to copy from a buffer to an array of rows.
bool DeviceImage::needs_host_copy() const {
  return shape_.format.kind->code == CL_MEM_OBJECT_IMAGE1D_ARRAY;
}

void DeviceImage::copy(cl_mem from, int64_t from_offset, cl_mem to, int64_t to_offset) const {
  check_cl(cl().EnqueueCopyBuffer(runner_.queue(), from, to, from_offset, to_offset, bytes(), 0,
                                  nullptr, nullptr),
           "clEnqueueCopyBuffer");
}

void DeviceImage::load(cl_mem from, int64_t offset) const {
  if (pixels_) return copy(from, offset, pixels_.get(), 0);
  if (needs_host_copy()) {
    std::vector<std::byte> pixels;
    runner_.read(from, offset, bytes(), [&](std::span<const std::byte> piece) {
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

void DeviceImage::store(cl_mem to, int64_t offset) const {
  if (pixels_) return copy(pixels_.get(), 0, to, offset);
  if (needs_host_copy()) {
    std::vector<std::byte> pixels(bytes());
    check_cl(cl().EnqueueReadImage(runner_.queue(), handle(), CL_TRUE, kOrigin.data(),
                                   shape_.region.data(), 0, 0, pixels.data(), 0, nullptr, nullptr),
             "clEnqueueReadImage");
    return runner_.write(to, offset, pixels);
  }
  check_cl(cl().EnqueueCopyImageToBuffer(runner_.queue(), handle(), to, kOrigin.data(),
                                         shape_.region.data(), offset, 0, nullptr, nullptr),
           "clEnqueueCopyImageToBuffer");
}

}  // namespace lwstune::internal
