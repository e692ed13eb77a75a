#pragma once

#include <utility>

#include "backends/backend.h"
#include "backends/opencl/api.h"

namespace lwstune::internal::inline backends {

class ClBuffer final : public DeviceMemory {
 public:
  explicit ClBuffer(Owned<cl_mem> own) : own_(std::move(own)), handle_(own_.get()) {}
  // An application's, which must outlive this.
  explicit ClBuffer(cl_mem borrowed) : handle_(borrowed) {}

  cl_mem handle() const { return handle_; }

 private:
  Owned<cl_mem> own_;
  cl_mem handle_;
};

// Of a buffer or an image that a ClRunner made.
cl_mem cl_handle_of(const DeviceMemory& memory);

}  // namespace lwstune::internal::inline backends
