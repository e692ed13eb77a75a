#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "backends/opencl/device.h"
#include "backends/program_source.h"

namespace lwstune::internal::inline backends {

// Those of all its devices, one after another.
std::string binaries_of(cl_program program);

// The programs built for one device in one context. Thread-safe.
class ProgramCache {
 public:
  ProgramCache(cl_context context, cl_device_id device);
  ProgramCache(cl_context context, ClDevice device);

  cl_context context() const { return context_.get(); }
  const ClDevice& device() const { return device_; }

  // Builds the program unless it is cached. Fails with kBuildFailed and the compiler's log.
  Owned<cl_kernel> create_kernel(const ProgramSource& source, const std::string& name);

  // These two carry a program from the process that compiled it to the one that runs it.
  std::string binary(const ProgramSource& source);
  void adopt_binary(const ProgramSource& source, const std::string& binary);

  bool contains(const ProgramSource& source) const;
  size_t size() const;
  void erase(const ProgramSource& source);
  void clear();

 private:
  using Program = std::shared_ptr<std::remove_pointer_t<cl_program>>;

  Program program(const ProgramSource& source);
  Program build_and_keep(Owned<cl_program> program, const ProgramSource& source);

  ClDevice device_;
  Owned<cl_context> context_;
  mutable std::mutex mutex_;
  std::map<ProgramSource, Program> programs_;
};

}  // namespace lwstune::internal::inline backends
