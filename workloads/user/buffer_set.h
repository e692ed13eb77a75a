// The buffers of a user's kernel: what they start from, and the guards around them.
#pragma once

#include "lwstune/tensor.h"
#include "workloads/cl_runner.h"

namespace lwstune::internal {

class BufferSet {
 public:
  struct Buffer {
    std::string name;  // for messages
    DataType type = DataType::kU8;
    bool written = false;
    bool read = false;  // a written buffer that is also read is restored before every launch
    std::vector<std::byte> initial{};
  };

  explicit BufferSet(ClRunner& runner) : runner_(runner) {}

  // Makes a buffer with guard bytes on both sides.
  cl_mem create(Buffer buffer);
  // Takes an application's buffer, which can have no guards.
  void adopt(Buffer buffer, cl_mem handle);
  void set_initial(size_t index, std::vector<std::byte> contents);
  size_t size() const { return slots_.size(); }
  const Buffer& operator[](size_t index) const { return slots_[index].buffer; }

  void restore();
  // One launch, from the initial contents as `change` leaves a copy of each. Returns its time.
  using Change = std::function<void(size_t index, std::span<std::byte> contents)>;
  double run(const ClRunner::Launch& launch, const Change& change = {});
  Trial time(const ClRunner::Launch& launch, int launches, Clock clock);

  // These look at what a launch has left.
  using EachPiece = std::function<void(std::span<const std::byte> piece, int64_t offset)>;
  void read(size_t index, const EachPiece& each_piece);
  std::vector<std::byte> contents(size_t index);
  bool has_changed(size_t index);
  bool any_written();
  Trial stray_writes();

 private:
  struct Slot {
    Buffer buffer;
    cl_mem handle = nullptr;
    Owned<cl_mem> guarded{};  // `handle` is the part of this between the guards
    Owned<cl_mem> part{};
    Owned<cl_mem> pristine{};
  };

  void keep_pristine(Slot& slot);

  ClRunner& runner_;
  std::vector<Slot> slots_;
};

}  // namespace lwstune::internal
