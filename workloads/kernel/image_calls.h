// OpenCL leaves it undefined to read or write an image as another kind of number than it holds, and
// drivers report nothing.
#pragma once

#include "spec/kernel/kernel_variant.h"
#include "workloads/kernel/arg_declaration.h"

namespace lwstune::internal {

// Fails where the source has calls that could take this image, and all are of the wrong kind.
void check_image_calls(const KernelProgram& program, const std::string& kernel,
                       const ArgDeclaration& image, const ImageFormat& format);

}  // namespace lwstune::internal
