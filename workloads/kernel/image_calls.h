// OpenCL leaves it undefined to read or write an image as another kind of number than it holds, and
// drivers report nothing.
#pragma once

#include "spec/kernel/kernel_variant.h"
#include "workloads/kernel/arg_declaration.h"

namespace lwstune::internal::inline workloads {

// Fails where, however the source's conditions fall, the image reaches calls that read it, or that
// write it, and all are of the wrong kind.
void check_image_calls(const KernelVariant& variant, const std::string& kernel,
                       const ArgDeclaration& image, const ImageFormat& format);

}  // namespace lwstune::internal::inline workloads
