// What the driver and the compiler say of a kernel's arguments.
#pragma once

#include "backends/opencl/runner/cl_runner.h"
#include "spec/kernel/element_layout.h"

namespace lwstune::internal::inline workloads {

struct ArgDeclaration {
  std::string label;  // "argument 1 (y)"
  std::string name{};
  std::string type{};
  cl_kernel_arg_address_qualifier space = 0;  // 0 where the driver does not say
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  bool is_built_in = false;  // a scalar or a vector, under OpenCL's own name
  // Of the type, or of what it points to. Integers count as signed. It has no members where only
  // its size is known, and no size where nothing is.
  ElementLayout layout{};

  bool is_image() const { return access != CL_KERNEL_ARG_ACCESS_NONE; }
  bool is_sampler() const { return type.ends_with("sampler_t"); }
  // Whether it has a layout that only the compiler knows.
  bool is_struct_or_typedef() const;
  std::string type_without_star() const;
};

// With the layouts of built-in types.
std::vector<ArgDeclaration> arg_declarations(cl_kernel kernel);

// Drivers report only the name of any other type, so this builds and runs a kernel that shows its
// layout.
void probe_layouts(ClRunner& runner, const ProgramSource& program,
                   std::vector<ArgDeclaration>& args);

// As in OpenCL C, for one of a layout's types.
std::string_view opencl_name(DataType type);

}  // namespace lwstune::internal::inline workloads
