// The OpenCL types in lwstune's interfaces. An application that includes an OpenCL header first
// keeps the target version that it chose.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
