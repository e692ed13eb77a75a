#include "runtime/launch/built_kernel.h"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

namespace lwstune::internal::inline runtime {

BuiltKernel::BuiltKernel(cl_kernel kernel, const ClDevice& device)
    : program_(cl_query<cl_program>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_PROGRAM)),
      name_(cl_query<std::string>("clGetKernelInfo", cl().GetKernelInfo, kernel,
                                  CL_KERNEL_FUNCTION_NAME)),
      options_(cl_query<std::string>("clGetProgramBuildInfo", cl().GetProgramBuildInfo, program_,
                                     device.handle, CL_PROGRAM_BUILD_OPTIONS)) {
  size_t size = 0;
  // Some drivers refuse the question where there is no source.
  if (cl().GetProgramInfo(program_, CL_PROGRAM_SOURCE, 0, nullptr, &size) == CL_SUCCESS && size > 1)
    text_ = cl_query<std::string>("clGetProgramInfo", cl().GetProgramInfo, program_, CL_PROGRAM_SOURCE);
}

const BuiltProgram& BuiltKernel::program() const {
  if (!analysed_) analysed_.emplace(text_, options_);
  return *analysed_;
}

std::string BuiltKernel::key() const {
  return fmt::format("{} {:x} {} {}", fmt::ptr(program_), XXH3_64bits(text_.data(), text_.size()),
                     name_, options_);
}

}  // namespace lwstune::internal::inline runtime
