#include "capture/library/cleared_memory.h"

#include <algorithm>
#include <cstdlib>

#include "capture/library/kernels.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr size_t kLargestPixel = 16;

// The hooks that follow the objects.
cl_icd_dispatch following;

// `create` takes flags and a host pointer. The zeros need no memory until they are copied.
template <class Create>
cl_mem create_cleared(cl_mem_flags flags, void* host, size_t bytes, const Create& create) {
  if (host != nullptr || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0)
    return create(flags, host);
  const std::unique_ptr<void, void (*)(void*)> zeros(std::calloc(bytes, 1), std::free);
  cl_mem handle = zeros ? create(flags | CL_MEM_COPY_HOST_PTR, zeros.get()) : nullptr;
  const FirstContents began_as =
      handle != nullptr ? FirstContents::kCleared : FirstContents::kUndefined;
  if (handle == nullptr) handle = create(flags, host);
  guarded([&] {
    const auto lock = lock_tables();
    if (ArgObject* object = table<ArgObjects>().find(handle)) object->began_as = began_as;
  });
  return handle;
}

size_t most_bytes(size_t width, size_t height, size_t depth) {
  return kLargestPixel * width * std::max<size_t>(1, height) * std::max<size_t>(1, depth);
}

template <class Create>
cl_mem create_image(cl_mem_flags flags, void* host, const cl_image_desc* image,
                    const Create& create) {
  // One that is made from a buffer has that buffer's contents.
  if (image == nullptr || image->buffer != nullptr) return create(flags, host);
  const cl_mem_object_type type = image->image_type;
  const bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const bool is_line = type == CL_MEM_OBJECT_IMAGE1D || type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const size_t depth = type == CL_MEM_OBJECT_IMAGE3D ? image->image_depth : 1;
  const size_t height = is_line ? 1 : image->image_height;
  const size_t layers = is_array ? image->image_array_size : depth;
  // A pitch is an error without a host pointer, which the driver must still be able to report.
  if (image->image_row_pitch != 0 || image->image_slice_pitch != 0) return create(flags, host);
  return create_cleared(flags, host, most_bytes(image->image_width, height, layers), create);
}

// The program did not ask for a copy, so it is not told of one.
cl_int get_memory_info(cl_mem handle, cl_mem_info what, size_t size, void* value,
                       size_t* size_out) {
  const cl_int code = driver().clGetMemObjectInfo(handle, what, size, value, size_out);
  if (code != CL_SUCCESS || what != CL_MEM_FLAGS || value == nullptr) return code;
  guarded([&] {
    if (table<ArgObjects>().copy_of(handle).value_or(ArgObject{}).began_as ==
        FirstContents::kCleared)
      *static_cast<cl_mem_flags*>(value) &= ~cl_mem_flags{CL_MEM_COPY_HOST_PTR};
  });
  return code;
}

}  // namespace

void hook_new_memory(cl_icd_dispatch& hooks) {
  following = hooks;
  replace(hooks.clGetMemObjectInfo, get_memory_info);
  replace(hooks.clCreateBuffer, [](auto context, auto flags, auto size, auto host, auto code) {
    return create_cleared(flags, host, size, [&](cl_mem_flags with, void* from) {
      return following.clCreateBuffer(context, with, size, from, code);
    });
  });
  replace(hooks.clCreateBufferWithProperties,
          [](auto context, auto list, auto flags, auto size, auto host, auto code) {
            return create_cleared(flags, host, size, [&](cl_mem_flags with, void* from) {
              return following.clCreateBufferWithProperties(context, list, with, size, from, code);
            });
          });
  replace(hooks.clCreateImage,
          [](auto context, auto flags, auto format, auto image, auto host, auto code) {
            return create_image(flags, host, image, [&](cl_mem_flags with, void* from) {
              return following.clCreateImage(context, with, format, image, from, code);
            });
          });
  replace(hooks.clCreateImageWithProperties, [](auto context, auto list, auto flags, auto format,
                                                auto image, auto host, auto code) {
    return create_image(flags, host, image, [&](cl_mem_flags with, void* from) {
      return following.clCreateImageWithProperties(context, list, with, format, image, from, code);
    });
  });
  replace(hooks.clCreateImage2D, [](auto context, auto flags, auto format, auto width, auto height,
                                    auto pitch, auto host, auto code) {
    const cl_image_desc image{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, pitch};
    return create_image(flags, host, &image, [&](cl_mem_flags with, void* from) {
      return following.clCreateImage2D(context, with, format, width, height, pitch, from, code);
    });
  });
  replace(hooks.clCreateImage3D, [](auto context, auto flags, auto format, auto width, auto height,
                                    auto depth, auto pitch, auto slice, auto host, auto code) {
    const cl_image_desc image{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, pitch, slice};
    return create_image(flags, host, &image, [&](cl_mem_flags with, void* from) {
      return following.clCreateImage3D(context, with, format, width, height, depth, pitch, slice,
                                       from, code);
    });
  });
}

}  // namespace lwstune::internal::inline capture
