// The way in through an ICD loader, which loads what OPENCL_LAYERS names.
#include <dlfcn.h>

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

namespace {

// A process with two loaders calls this twice, and each keeps its table.
cl_int init_layer(const void* caller, cl_uint entries, const cl_icd_dispatch* target,
                  cl_uint* entries_out, const cl_icd_dispatch** table_out) {
  if (target == nullptr || entries_out == nullptr || table_out == nullptr) return CL_INVALID_VALUE;
  auto* table = new (std::nothrow) cl_icd_dispatch{};
  if (table == nullptr) return CL_OUT_OF_HOST_MEMORY;
  // The hooks call this loader for good, so it must outlast the program's dlclose().
  if (Dl_info loader{}; dladdr(caller, &loader) != 0)
    dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  *entries_out = std::min<cl_uint>(entries, sizeof *table / sizeof(void*));
  std::memcpy(table, target, *entries_out * sizeof(void*));
  *table = lwstune::internal::with_hooks(*table);
  *table_out = table;
  return CL_SUCCESS;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries,
                                                             const cl_icd_dispatch* target,
                                                             cl_uint* entries_out,
                                                             const cl_icd_dispatch** table_out) {
  return init_layer(__builtin_return_address(0), entries, target, entries_out, table_out);
}

// Loaders from 2026 on take a layer only with this.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(
    cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
    const cl_icd_dispatch** table_out, const cl_ulong* /*properties*/) {
  return init_layer(__builtin_return_address(0), entries, target, entries_out, table_out);
}

// Those loaders call this before they unload the drivers.
extern "C" [[gnu::visibility("default")]] cl_int clDeinitLayer() {
  lwstune::internal::leave_driver();
  return CL_SUCCESS;
}
