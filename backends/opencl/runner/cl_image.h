#pragma once

#include "backends/opencl/runner/cl_runner.h"
#include "spec/kernel/image.h"

namespace lwstune::internal::inline backends {

// Why the device cannot have such an image, or an empty string.
std::string image_objection(ClRunner& runner, const ImageShape& shape, bool is_written);

class ClImage final : public DeviceImage {
 public:
  ClImage(ClRunner& runner, const ImageShape& shape, bool is_written);

  cl_mem handle() const { return image_.get(); }

  // PoCL 3.1 crashes if the buffer is a sub-buffer.
  void load(const DeviceMemory& from, int64_t offset) const override;
  void store(const DeviceMemory& to, int64_t offset) const override;

 private:
  int64_t bytes() const;
  bool needs_host_copy() const;
  void copy(cl_mem from, int64_t from_offset, cl_mem to, int64_t to_offset) const;

  ClRunner& runner_;
  ImageShape shape_;
  Owned<cl_mem> pixels_;  // of a 1d_buffer, which not every driver can make from a sub-buffer
  Owned<cl_mem> image_;
};

}  // namespace lwstune::internal::inline backends
