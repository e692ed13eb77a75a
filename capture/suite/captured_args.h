// A captured launch's arguments, as a suite describes them.
#pragma once

#include "base/json.h"
#include "capture/analysis/live_code.h"
#include "capture/suite/capture_folder.h"
#include "lwstune/cl_handles.h"

namespace lwstune::internal::inline capture {

// What the kernel's signature says of one argument.
struct DeclaredArg {
  std::string name;
  std::string type;                           // without its star
  cl_kernel_arg_address_qualifier space = 0;  // 0 where the driver does not say
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
  bool is_constant = false;
};

// Empty where the driver does not describe them.
std::vector<DeclaredArg> declarations_of(cl_kernel kernel, const std::vector<LiveCode>& readings);

// Clears the padding of each argument by value. Fails for a struct whose layout is not known.
void clear_padding(const std::vector<DeclaredArg>& declarations,
                   const std::vector<LiveCode>& readings, const std::string& kernel,
                   CapturedLaunch& launch);

// Sets `args` in `item`. Where one buffer is passed twice, also moves the launch into a stage that
// names it twice. Fails for an argument that a suite cannot describe.
void describe_args(const CapturedLaunch& launch, std::vector<DeclaredArg> declarations,
                   CaptureFolder& folder, Json& item);

}  // namespace lwstune::internal::inline capture
