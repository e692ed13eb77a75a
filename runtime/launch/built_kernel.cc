#include "runtime/launch/built_kernel.h"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

namespace lwstune::internal::inline runtime {
namespace {

// Valid until the thread's next call. Each launch reads it, so this allocates only to grow.
std::string_view source_of(cl_program program) {
  thread_local std::string buffer(1, '\0');
  size_t size = 0;
  const auto read = [&] {
    return cl().GetProgramInfo(program, CL_PROGRAM_SOURCE, buffer.size(), buffer.data(), &size);
  };
  if (read() != CL_SUCCESS || size > buffer.size()) {
    // Some drivers refuse the question where there is no source.
    if (cl().GetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size) != CL_SUCCESS) return "";
    buffer.resize(std::max(size, buffer.size()));
    check_cl(read(), "clGetProgramInfo");
  }
  return {buffer.data(), size > 0 ? size - 1 : 0};
}

}  // namespace

BuiltKernel::BuiltKernel(cl_kernel kernel, const ClDevice& device)
    : program_(
          cl_query<cl_program>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_PROGRAM)),
      name_(cl_query<std::string>("clGetKernelInfo", cl().GetKernelInfo, kernel,
                                  CL_KERNEL_FUNCTION_NAME)),
      options_(cl_query<std::string>("clGetProgramBuildInfo", cl().GetProgramBuildInfo, program_,
                                     device.handle, CL_PROGRAM_BUILD_OPTIONS)) {}

std::string BuiltKernel::text() const { return std::string(source_of(program_)); }

const BuiltProgram& BuiltKernel::program() const {
  if (!analysed_) analysed_.emplace(text(), options_);
  return *analysed_;
}

std::string BuiltKernel::key(std::string_view source_hash) const {
  const std::string_view text = source_hash.empty() ? source_of(program_) : source_hash;
  return fmt::format("{} {:x} {} {}", fmt::ptr(program_), XXH3_64bits(text.data(), text.size()),
                     name_, options_);
}

}  // namespace lwstune::internal::inline runtime
