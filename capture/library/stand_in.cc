// The way in where there is no loader with layers: a library that takes the place of libOpenCL.so,
// and passes each call on to the real one.
#include <dlfcn.h>

#include <cstdlib>
#include <tuple>

#include "capture/journal/journal.h"
#include "capture/library/functions.h"
#include "capture/library/hooks.h"

namespace lwstune::internal::inline capture {
namespace {

template <class Function>
void find_function(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
}

// A driver that was made for a loader exports little. Its functions are in its platform's table.
void take_platforms_table(cl_icd_dispatch& table) {
  if (table.clGetExtensionFunctionAddress == nullptr) return;
  const auto list = reinterpret_cast<decltype(table.clGetPlatformIDs)>(
      table.clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (list == nullptr || list(1, &platform, nullptr) != CL_SUCCESS || platform == nullptr) return;
  table = **reinterpret_cast<const cl_icd_dispatch* const*>(platform);
  table.clGetPlatformIDs = list;
}

// The later ones are for a stand-in that was put on the library path by hand.
void* open_real_library() {
  const void* own = dlopen("liblwstune_stand_in.so", RTLD_LAZY | RTLD_NOLOAD);
  for (const char* path : std::initializer_list<const char*>{std::getenv(kStandInVariable),
                                                             std::getenv("LWSTUNE_OPENCL_LIBRARY"),
                                                             "libOpenCL.so.1"}) {
    void* library = path == nullptr || *path == 0 ? nullptr : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (library != nullptr && library != own) return library;
  }
  return nullptr;
}

cl_icd_dispatch real_functions() {
  cl_icd_dispatch table{};
  void* library = open_real_library();
  if (library == nullptr) return table;
#define LWSTUNE_FIND(name, count) find_function(library, #name, table.name);
  LWSTUNE_EXPORTED_FUNCTIONS(LWSTUNE_FIND)
#undef LWSTUNE_FIND
  if (table.clCreateContext == nullptr) take_platforms_table(table);
  return table;
}

// The real library may call its own functions while it starts, and those calls arrive here.
const cl_icd_dispatch& functions() {
  static thread_local bool is_starting = false;
  static cl_icd_dispatch real{};
  if (is_starting) return real;
  static const cl_icd_dispatch hooked = [] {
    is_starting = true;
    real = real_functions();
    // A loader loads its layers now. If ours is among them, a launch must not be counted twice.
    if (cl_uint count = 0; real.clGetPlatformIDs != nullptr)
      real.clGetPlatformIDs(0, nullptr, &count);
    is_starting = false;
    return dlopen(kLayerName, RTLD_LAZY | RTLD_NOLOAD) != nullptr ? real : with_hooks(real);
  }();
  return hooked;
}

template <class Function>
struct Signature;
template <class Returned, class... Args>
struct Signature<Returned (*)(Args...)> {
  using Result = Returned;
  template <size_t kPlace>
  using Arg = std::tuple_element_t<kPlace, std::tuple<Args...>>;

  // For a function that the real library lacks.
  static Result refuse(Args... args) {
    if constexpr (std::is_same_v<Result, cl_int>) {
      return CL_INVALID_OPERATION;
    } else if constexpr (!std::is_void_v<Result>) {
      if constexpr (std::is_same_v<Arg<sizeof...(Args) - 1>, cl_int*>) {
        if (cl_int* code = std::get<sizeof...(Args) - 1>(std::tie(args...)))
          *code = CL_INVALID_OPERATION;
      }
      return nullptr;
    }
    ((void)args, ...);
  }
};

}  // namespace
}  // namespace lwstune::internal::inline capture

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LWSTUNE_SIGNATURE(name) lwstune::internal::Signature<decltype(cl_icd_dispatch::name)>
#define LWSTUNE_PARAMETER(name, i) LWSTUNE_SIGNATURE(name)::Arg<i> a##i
#define LWSTUNE_ARGUMENT(name, i) a##i
#define LWSTUNE_LIST_0(F, name)
#define LWSTUNE_LIST_1(F, name) F(name, 0)
#define LWSTUNE_LIST_2(F, name) LWSTUNE_LIST_1(F, name), F(name, 1)
#define LWSTUNE_LIST_3(F, name) LWSTUNE_LIST_2(F, name), F(name, 2)
#define LWSTUNE_LIST_4(F, name) LWSTUNE_LIST_3(F, name), F(name, 3)
#define LWSTUNE_LIST_5(F, name) LWSTUNE_LIST_4(F, name), F(name, 4)
#define LWSTUNE_LIST_6(F, name) LWSTUNE_LIST_5(F, name), F(name, 5)
#define LWSTUNE_LIST_7(F, name) LWSTUNE_LIST_6(F, name), F(name, 6)
#define LWSTUNE_LIST_8(F, name) LWSTUNE_LIST_7(F, name), F(name, 7)
#define LWSTUNE_LIST_9(F, name) LWSTUNE_LIST_8(F, name), F(name, 8)
#define LWSTUNE_LIST_10(F, name) LWSTUNE_LIST_9(F, name), F(name, 9)
#define LWSTUNE_LIST_11(F, name) LWSTUNE_LIST_10(F, name), F(name, 10)
#define LWSTUNE_LIST_12(F, name) LWSTUNE_LIST_11(F, name), F(name, 11)
#define LWSTUNE_LIST_13(F, name) LWSTUNE_LIST_12(F, name), F(name, 12)
#define LWSTUNE_LIST_14(F, name) LWSTUNE_LIST_13(F, name), F(name, 13)

#define LWSTUNE_EXPORT(name, count)                                               \
  extern "C" [[gnu::visibility("default")]] LWSTUNE_SIGNATURE(name)::Result name( \
      LWSTUNE_LIST_##count(LWSTUNE_PARAMETER, name)) {                            \
    const auto function = lwstune::internal::functions().name;                    \
    return (function != nullptr ? function : LWSTUNE_SIGNATURE(name)::refuse)(    \
        LWSTUNE_LIST_##count(LWSTUNE_ARGUMENT, name));                            \
  }
LWSTUNE_EXPORTED_FUNCTIONS(LWSTUNE_EXPORT)
// NOLINTEND(bugprone-macro-parentheses)

// OpenCL 3.1's one new function, which older headers lack in their table.
extern "C" [[gnu::visibility("default")]] cl_int clGetKernelSuggestedLocalWorkSize(
    cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
    const size_t* global, size_t* local) {
  static const auto function = [] {
    decltype(&clGetKernelSuggestedLocalWorkSize) found = nullptr;
    if (void* library = lwstune::internal::open_real_library())
      lwstune::internal::find_function(library, "clGetKernelSuggestedLocalWorkSize", found);
    return found;
  }();
  return function == nullptr ? CL_INVALID_OPERATION
                             : function(queue, kernel, axes, offset, global, local);
}
