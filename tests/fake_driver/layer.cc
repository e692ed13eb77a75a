#include "tests/fake_driver/layer.h"

#include <algorithm>
#include <cstring>

#pragma GCC visibility push(default)
extern "C" {

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
  if (name != CL_LAYER_API_VERSION || (value != nullptr && room < sizeof(cl_layer_api_version)))
    return CL_INVALID_VALUE;
  if (value != nullptr) *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  if (size != nullptr) *size = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries,
                   const cl_icd_dispatch** own) {
  fake::driver = target;
  static cl_icd_dispatch layer;
  *own_entries = std::min<cl_uint>(entries, sizeof layer / sizeof(void*));
  std::memcpy(&layer, target, *own_entries * sizeof(void*));
  fake::intercept(layer);
  *own = &layer;
  return CL_SUCCESS;
}
}
#pragma GCC visibility pop
