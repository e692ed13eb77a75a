// OpenCL's constants for images and samplers as a suite describes them.
#pragma once

#include "lwstune/cl_handles.h"
#include "spec/kernel/image.h"

namespace lwstune::internal::inline backends {

cl_mem_object_type cl_code_of(ImageType type);
cl_addressing_mode cl_code_of(Addressing addressing);
cl_image_format cl_format_of(const ImageFormat& format);

}  // namespace lwstune::internal::inline backends
