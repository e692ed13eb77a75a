// Follows kernels and their arguments, which OpenCL cannot read back.
#pragma once

#include "capture/library/handles.h"
#include "capture/library/programs.h"

namespace lwstune::internal::inline capture {

// What a buffer or an image began with.
enum class FirstContents { kProgram, kCleared, kUndefined };

// A buffer, an image or a sampler.
struct ArgObject {
  uint64_t serial = 0;  // tells it from an earlier one at its address; 0 for no object
  bool is_sampler = false;
  // Its bytes within the allocation with this serial, or at 0 within the host's memory.
  uint64_t allocation = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
  FirstContents began_as = FirstContents::kProgram;

  bool overlaps(const ArgObject& other) const {
    return allocation == other.allocation && begin < other.end && other.begin < end;
  }
};

struct KernelArgument {
  const void* handle = nullptr;
  ArgObject object;
  size_t size = 0;
  std::string value;
  bool is_shared_pointer = false;
};

struct Kernel {
  std::shared_ptr<const Program> program;
  std::string name;
  uint64_t name_digest = 0;
  std::vector<KernelArgument> args;
  bool has_exec_info = false;  // it may reach memory that is no argument

  // A hash of which arguments share memory, and how. 0 where none do.
  uint64_t aliasing() const;
  // As in SiteFacts.
  std::vector<uint64_t> memory_of_args() const;
};

using Kernels = Handles<Kernel>;
using ArgObjects = Handles<ArgObject>;

// For a kernel that was made in a way that is not followed. Returns false if it is no kernel.
bool add_kernel(cl_kernel handle, cl_program program);

void hook_kernels(cl_icd_dispatch& hooks);
void hook_arguments(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
