// A function's buffers lie between pages that cannot be touched.
#pragma once

#include <csignal>

#include "backends/backend.h"

namespace lwstune::internal::inline backends {

// A worker ends by one of these, and its last line of output says why.
constexpr int kOutOfBoundsSignal = SIGUSR1;
constexpr int kTryAgainSignal = SIGUSR2;
constexpr std::string_view kTryAgainLine = "it needs aligned buffers";

// Of every buffer, but for one that ends exactly at its fence.
constexpr int64_t kHostAlignment = 64;

class HostMemory : public DeviceMemory {
 public:
  explicit HostMemory(std::span<std::byte> bytes) : bytes_(bytes) {}
  std::span<std::byte> bytes() const { return bytes_; }

 protected:
  std::span<std::byte> bytes_;
};

inline std::byte* address_of(const DeviceMemory& memory) {
  return static_cast<const HostMemory&>(memory).bytes().data();
}

class FencedMemory final : public HostMemory {
 public:
  // `name` is for the message of a stray access.
  FencedMemory(int64_t bytes, Fence fence, const std::string& name);
  ~FencedMemory() override;
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;

  // All that exist.
  static const std::vector<const FencedMemory*>& all() { return living(); }
  // Null unless it is in a fence.
  const std::string* describe_access(const std::byte* address) const;

 private:
  static std::vector<const FencedMemory*>& living();

  std::span<std::byte> mapping_;
  std::string before_;
  std::string after_;
};

// From now on, an access to a fence ends this process by kOutOfBoundsSignal.
void catch_stray_accesses();

// A function may count on aligned buffers. So while one of these exists, any other crash ends the
// process by kTryAgainSignal, and leaves the file `marker`.
class MisalignedCall {
 public:
  explicit MisalignedCall(std::string marker);
  ~MisalignedCall();
  MisalignedCall(const MisalignedCall&) = delete;
  MisalignedCall& operator=(const MisalignedCall&) = delete;

 private:
  std::string marker_;
};

}  // namespace lwstune::internal::inline backends
