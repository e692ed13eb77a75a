// The buffers of a user's kernel: what they start from, and what they must hold after a launch.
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
    std::vector<std::byte> expected{};  // empty until it is known
  };

  BufferSet(ClRunner& runner, double tolerance) : runner_(runner), tolerance_(tolerance) {}

  // Makes a buffer with guard bytes on both sides.
  cl_mem create(Buffer buffer);
  // Takes an application's buffer, which can have no guards.
  void adopt(Buffer buffer, cl_mem handle);
  void set_initial(size_t index, std::vector<std::byte> contents);
  size_t size() const { return slots_.size(); }

  void restore();

  // Takes the launch's outputs as the expected ones, where none are given. Fails with kWrongOutput,
  // naming `who`, if the launch overruns, writes nothing, or does not give them a second time.
  void learn_expected(const ClRunner::Launch& launch, const std::string& who);
  bool lacks_expected() const;

  // Whether a launch changes any written buffer.
  bool is_changed_by(const ClRunner::Launch& launch);

  Trial check(const ClRunner::Launch& launch);
  Trial time(const ClRunner::Launch& launch, int launches, Clock clock);

 private:
  struct Slot {
    Buffer buffer;
    cl_mem handle = nullptr;
    Owned<cl_mem> guarded{};  // `handle` is the part of this between the guards
    Owned<cl_mem> part{};
    Owned<cl_mem> pristine{};
  };

  void keep_pristine(Slot& slot);
  std::string difference(const Slot& slot, const std::vector<std::byte>& wanted, bool exact);
  Trial stray_writes();
  bool any_written();

  ClRunner& runner_;
  double tolerance_;
  std::vector<Slot> slots_;
};

}  // namespace lwstune::internal
