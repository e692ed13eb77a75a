// The way in through an ICD loader, which loads what OPENCL_LAYERS names.
#include <algorithm>
#include <cstring>
#include <new>

#include "capture/library/hooks.h"

// Older headers lack CL/cl_layer.h.
constexpr cl_uint kLayerApiVersionQuery = 0x4240;
constexpr cl_uint kLayerApiVersion = 100;

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_uint what, size_t size,
                                                                void* value, size_t* size_out) {
  if (what != kLayerApiVersionQuery || (value != nullptr && size < sizeof kLayerApiVersion))
    return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &kLayerApiVersion, sizeof kLayerApiVersion);
  if (size_out != nullptr) *size_out = sizeof kLayerApiVersion;
  return CL_SUCCESS;
}

// A process with two loaders calls this twice, and each keeps its table.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries,
                                                             const cl_icd_dispatch* target,
                                                             cl_uint* entries_out,
                                                             const cl_icd_dispatch** table_out) {
  if (target == nullptr || entries_out == nullptr || table_out == nullptr) return CL_INVALID_VALUE;
  auto* table = new (std::nothrow) cl_icd_dispatch{};
  if (table == nullptr) return CL_OUT_OF_HOST_MEMORY;
  *entries_out = std::min<cl_uint>(entries, sizeof *table / sizeof(void*));
  std::memcpy(table, target, *entries_out * sizeof(void*));
  *table = lwstune::internal::with_hooks(*table);
  *table_out = table;
  return CL_SUCCESS;
}
