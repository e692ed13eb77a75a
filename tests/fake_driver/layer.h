// What a layer for OPENCL_LAYERS needs.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

namespace fake {

inline const cl_icd_dispatch* driver;

// Each layer has its own.
void intercept(cl_icd_dispatch& calls);

}  // namespace fake
