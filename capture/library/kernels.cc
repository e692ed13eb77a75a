#include "capture/library/kernels.h"

#include <algorithm>

namespace lwstune::internal::inline capture {
namespace {

// No driver takes as many.
constexpr cl_uint kMostArguments = 1 << 16;

cl_kernel create_kernel(cl_program program, const char* name, cl_int* code) {
  cl_kernel handle = driver().clCreateKernel(program, name, code);
  if (handle != nullptr)
    guarded([&] { table<Kernels>().add(handle, {program_behind(program), name, digest(name)}); });
  return handle;
}

cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel* handles, cl_uint* count) {
  cl_uint made = 0;
  if (count == nullptr) count = &made;
  const cl_int code = driver().clCreateKernelsInProgram(program, room, handles, count);
  for (cl_uint i = 0; code == CL_SUCCESS && handles != nullptr && i < std::min(room, *count); ++i)
    guarded([&] { add_kernel(handles[i], program); });
  return code;
}

cl_kernel clone_kernel(cl_kernel original, cl_int* code) {
  cl_kernel handle = driver().clCloneKernel(original, code);
  guarded([&] {
    if (auto kernel = table<Kernels>().copy_of(original); kernel && handle != nullptr)
      table<Kernels>().add(handle, *std::move(kernel));
  });
  return handle;
}

template <class Change>
void change_argument(cl_kernel handle, cl_uint index, const Change& change) {
  guarded([&] {
    const auto lock = lock_tables();
    Kernel* kernel = table<Kernels>().find(handle);
    if (kernel == nullptr || index >= kMostArguments) return;
    if (index >= kernel->args.size()) kernel->args.resize(index + 1);
    change(kernel->args[index] = {});
  });
}

cl_int set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const cl_int code = driver().clSetKernelArg(handle, index, size, value);
  if (code != CL_SUCCESS) return code;
  change_argument(handle, index, [&](KernelArgument& arg) {
    if (value != nullptr && size == sizeof arg.handle) {
      std::memcpy(static_cast<void*>(&arg.handle), value, size);
      if (const ArgObject* object = table<ArgObjects>().find(arg.handle)) arg.object = *object;
    }
    arg.size = size;
    if (value != nullptr) arg.value.assign(static_cast<const char*>(value), size);
  });
  return code;
}

cl_int set_shared_pointer(cl_kernel handle, cl_uint index, const void* pointer) {
  const cl_int code = driver().clSetKernelArgSVMPointer(handle, index, pointer);
  if (code == CL_SUCCESS)
    change_argument(handle, index, [](KernelArgument& arg) { arg.is_shared_pointer = true; });
  return code;
}

cl_int set_exec_info(cl_kernel handle, cl_kernel_exec_info what, size_t size, const void* value) {
  const cl_int code = driver().clSetKernelExecInfo(handle, what, size, value);
  guarded([&] {
    const auto lock = lock_tables();
    if (Kernel* kernel = table<Kernels>().find(handle); kernel != nullptr && code == CL_SUCCESS)
      kernel->has_exec_info = true;
  });
  return code;
}

uint64_t next_serial() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void add_object(cl_sampler handle) { table<ArgObjects>().add(handle, {next_serial(), true}); }

void add_object(cl_mem handle) {
  const auto query = driver().clGetMemObjectInfo;
  ArgObject object{.serial = next_serial()};
  object.allocation = object.serial;
  if (auto* const parent = ask<cl_mem>(query, handle, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    const ArgObject whole = table<ArgObjects>().copy_of(parent).value_or(object);
    object.allocation = whole.allocation;
    object.began_as = whole.began_as;
    object.begin = whole.begin + ask<size_t>(query, handle, CL_MEM_OFFSET);
  } else if ((ask<cl_mem_flags>(query, handle, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) != 0) {
    object.allocation = 0;
    object.begin = ask<uintptr_t>(query, handle, CL_MEM_HOST_PTR);
  }
  object.end = object.begin + std::max<size_t>(1, ask<size_t>(query, handle, CL_MEM_SIZE));
  table<ArgObjects>().add(handle, object);
}

template <auto... kCreate>
void follow_objects_of(cl_icd_dispatch& hooks) {
  const auto follow = [&]<auto kOne>() {
    replace(hooks.*kOne, [](auto... args) {
      auto* const handle = (driver().*kOne)(args...);
      if (handle != nullptr) guarded([&] { add_object(handle); });
      return handle;
    });
  };
  (follow.template operator()<kCreate>(), ...);
}

}  // namespace

uint64_t Kernel::aliasing() const {
  uint64_t hash = has_exec_info ? 1 : 0;
  const auto mix = [&](const std::array<uint64_t, 4>& facts) {
    hash = site_key(digest({reinterpret_cast<const char*>(&facts), sizeof facts}), hash);
  };
  for (size_t i = 0; i < args.size(); ++i) {
    // Where it points is not known.
    if (args[i].is_shared_pointer) mix({i, i, 0, 0});
    const ArgObject& one = args[i].object;
    for (size_t j = 0; one.end != 0 && j < i; ++j) {
      const ArgObject& other = args[j].object;
      if (one.overlaps(other)) mix({i, j, one.begin - other.begin, 1});
    }
  }
  return hash;
}

std::vector<uint64_t> Kernel::memory_of_args() const {
  std::vector<uint64_t> first;
  for (size_t i = 0; i < args.size(); ++i) {
    first.push_back(i);
    for (size_t j = 0; j < i; ++j) {
      if (!args[i].object.overlaps(args[j].object)) continue;
      const auto [kept, joined] = std::minmax({first[i], first[j]});
      std::ranges::replace(first, joined, kept);
    }
  }
  return first;
}

bool add_kernel(cl_kernel handle, cl_program program) {
  const auto name = ask<std::string>(driver().clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  if (!name.empty()) table<Kernels>().add(handle, {program_behind(program), name, digest(name)});
  return !name.empty();
}

void hook_kernels(cl_icd_dispatch& hooks) {
  replace(hooks.clCreateKernel, create_kernel);
  replace(hooks.clCreateKernelsInProgram, create_all_kernels);
  replace(hooks.clCloneKernel, clone_kernel);
  count_references<Kernels, &cl_icd_dispatch::clRetainKernel, &cl_icd_dispatch::clReleaseKernel>(
      hooks);
}

void hook_arguments(cl_icd_dispatch& hooks) {
  using Cl = cl_icd_dispatch;
  replace(hooks.clSetKernelArg, set_argument);
  replace(hooks.clSetKernelArgSVMPointer, set_shared_pointer);
  replace(hooks.clSetKernelExecInfo, set_exec_info);
  follow_objects_of<&Cl::clCreateBuffer, &Cl::clCreateBufferWithProperties, &Cl::clCreateSubBuffer,
                    &Cl::clCreateImage, &Cl::clCreateImage2D, &Cl::clCreateImage3D,
                    &Cl::clCreateImageWithProperties, &Cl::clCreatePipe, &Cl::clCreateFromGLBuffer,
                    &Cl::clCreateFromGLTexture, &Cl::clCreateFromGLTexture2D,
                    &Cl::clCreateFromGLTexture3D, &Cl::clCreateFromGLRenderbuffer,
                    &Cl::clCreateFromEGLImageKHR, &Cl::clCreateSampler,
                    &Cl::clCreateSamplerWithProperties>(hooks);
  count_references<ArgObjects, &Cl::clRetainMemObject, &Cl::clReleaseMemObject>(hooks);
  count_references<ArgObjects, &Cl::clRetainSampler, &Cl::clReleaseSampler>(hooks);
}

}  // namespace lwstune::internal::inline capture
