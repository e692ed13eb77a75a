#pragma once

#include <atomic>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "backends/opencl/binary_folder.h"
#include "backends/opencl/device.h"
#include "backends/program_source.h"

namespace lwstune::internal::inline backends {

// Those of all its devices, one after another.
std::string binaries_of(cl_program program);

// All that a binary is made from and for.
std::string binary_key(const DeviceId& device, const ProgramSource& source);

// Fails with kBuildFailed, and lists the kernels, if there is none of that name.
Owned<cl_kernel> kernel_of(cl_program program, const char* name);

// The programs built for one device in one context. Thread-safe.
class ProgramCache {
 public:
  ProgramCache(cl_context context, cl_device_id device);
  ProgramCache(cl_context context, ClDevice device);

  cl_context context() const { return context_.get(); }
  const ClDevice& device() const { return device_; }

  // Before any build. A source's text and options must then stand for its headers too.
  void keep_binaries(const std::string& folder, int64_t most_bytes);

  using Program = std::shared_ptr<std::remove_pointer_t<cl_program>>;
  // Builds it unless it is cached, or waits for the thread that does. Fails with kBuildFailed and
  // the compiler's log.
  Program program(const ProgramSource& source);
  Owned<cl_kernel> create_kernel(const ProgramSource& source, const std::string& name);

  // These two carry a program from the process that compiled it to the one that runs it.
  std::string binary(const ProgramSource& source);
  void adopt_binary(const ProgramSource& source, const std::string& binary);

  bool contains(const ProgramSource& source) const;
  size_t size() const;
  size_t compilations() const { return compilations_; }
  void erase(const ProgramSource& source);
  void clear();

 private:
  Program load_or_compile(const ProgramSource& source);
  Program from_binary(const ProgramSource& source, const std::string& binary) const;
  Program built(Owned<cl_program> program, const ProgramSource& source) const;

  ClDevice device_;
  Owned<cl_context> context_;
  mutable std::mutex mutex_;
  std::map<ProgramSource, Program> programs_;
  std::map<ProgramSource, std::shared_future<Program>> building_;
  std::atomic<size_t> compilations_ = 0;
  std::optional<BinaryFolder> binaries_;
};

}  // namespace lwstune::internal::inline backends
