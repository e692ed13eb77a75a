// An application's kernel, with what the driver says of how it was built.
#pragma once

#include <functional>
#include <memory>

#include "backends/opencl/device.h"
#include "spec/source/fingerprint.h"

namespace lwstune::internal::inline runtime {

class BuiltKernel {
 public:
  BuiltKernel(cl_kernel kernel, const ClDevice& device);

  const std::string& name() const { return name_; }
  const std::string& options() const { return options_; }
  // Empty for a program that was made from a binary, or linked.
  std::string text() const;
  cl_program handle() const { return program_; }
  // It takes far longer than a launch.
  const BuiltProgram& program() const;
  // The same only for the same kernel of the same build. A handle alone may be used again, so this
  // reads the whole source, unless the caller has given its hash.
  std::string key(std::string_view source_hash = {}) const;

 private:
  cl_program program_;
  std::string name_;
  std::string options_;
  mutable std::optional<BuiltProgram> analysed_;
};

}  // namespace lwstune::internal::inline runtime
