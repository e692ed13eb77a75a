#include "workloads/user/buffer_set.h"

#include <algorithm>
#include <cstring>

#include "workloads/host_memory.h"

namespace lwstune::internal {
namespace {

// Not the outputs' poison, and different for each buffer, so that a kernel that copies past the end
// of one buffer still shows in the other's guard.
std::byte guard_byte(size_t index) { return static_cast<std::byte>(0xa5 ^ (index % 64)); }

}  // namespace

cl_mem BufferSet::create(Buffer buffer) {
  const size_t bytes = buffer.initial.size();
  Slot& slot = slots_.emplace_back(Slot{std::move(buffer)});
  slot.guarded =
      create_buffer(runner_.programs().context(), static_cast<int64_t>(bytes) + 2 * kGuardBytes);
  const cl_buffer_region region{kGuardBytes, bytes};
  slot.part = cl_create("clCreateSubBuffer", cl().CreateSubBuffer, slot.guarded.get(),
                        CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  slot.handle = slot.part.get();
  keep_pristine(slot);
  return slot.handle;
}

void BufferSet::adopt(Buffer buffer, cl_mem handle) {
  keep_pristine(slots_.emplace_back(Slot{std::move(buffer), handle}));
}

void BufferSet::set_initial(size_t index, std::vector<std::byte> contents) {
  slots_[index].buffer.initial = std::move(contents);
  keep_pristine(slots_[index]);
}

void BufferSet::keep_pristine(Slot& slot) {
  if (!slot.buffer.written || !slot.buffer.read) return;
  slot.pristine = create_buffer(runner_.programs().context(), std::ssize(slot.buffer.initial));
  runner_.write(slot.pristine.get(), 0, slot.buffer.initial);
}

void BufferSet::restore() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (slot.guarded) {
      runner_.fill(slot.guarded.get(), guard_byte(i), 0, kGuardBytes);
      runner_.fill(slot.guarded.get(), guard_byte(i), kGuardBytes + std::ssize(slot.buffer.initial),
                   kGuardBytes);
    }
    runner_.write(slot.handle, 0, slot.buffer.initial);
  }
}

double BufferSet::run(const ClRunner::Launch& launch, const Change& change) {
  restore();
  for (size_t i = 0; change && i < slots_.size(); ++i) {
    std::vector<std::byte> contents = slots_[i].buffer.initial;
    change(i, contents);
    runner_.write(slots_[i].handle, 0, contents);
  }
  return runner_.run(launch);
}

void BufferSet::read(size_t index, const EachPiece& each_piece) {
  const Slot& slot = slots_[index];
  int64_t offset = 0;
  runner_.read(slot.handle, 0, std::ssize(slot.buffer.initial),
               [&](std::span<const std::byte> piece) {
                 each_piece(piece, offset);
                 offset += std::ssize(piece);
               });
}

std::vector<std::byte> BufferSet::contents(size_t index) {
  std::vector<std::byte> all(slots_[index].buffer.initial.size());
  read(index, [&](std::span<const std::byte> piece, int64_t offset) {
    std::ranges::copy(piece, all.begin() + offset);
  });
  return all;
}

bool BufferSet::has_changed(size_t index) {
  bool changed = false;
  read(index, [&](std::span<const std::byte> piece, int64_t offset) {
    changed = changed ||
              std::memcmp(piece.data(), &slots_[index].buffer.initial[offset], piece.size()) != 0;
  });
  return changed;
}

Trial BufferSet::stray_writes() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.guarded) continue;
    for (const int64_t offset : {int64_t{0}, kGuardBytes + std::ssize(slot.buffer.initial)}) {
      bool intact = true;
      runner_.read(slot.guarded.get(), offset, kGuardBytes, [&](std::span<const std::byte> guard) {
        intact = std::ranges::count(guard, guard_byte(i)) == kGuardBytes;
      });
      if (!intact) {
        return {Fault::kOverrun,
                fmt::format("{} {}", offset == 0 ? "before the start of" : "past the end of",
                            slot.buffer.name)};
      }
    }
    if (!slot.buffer.written && has_changed(i)) {
      return {Fault::kOverrun, fmt::format("into {}, whose role is in", slot.buffer.name)};
    }
  }
  return {};
}

bool BufferSet::any_written() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].buffer.written && has_changed(i)) return true;
  }
  return false;
}

// A kernel that reads its own output must not run on it: the values could drift to where they are
// slower, or a counter past the end of a buffer.
Trial BufferSet::time(const ClRunner::Launch& launch, int launches, Clock clock) {
  const auto restored = [](const Slot& slot) { return slot.pristine != nullptr; };
  if (std::ranges::none_of(slots_, restored)) return runner_.time(launch, launches, clock);
  double total_ns = 0;
  for (int i = 0; i < launches; ++i) {
    for (const Slot& slot : slots_) {
      if (restored(slot))
        runner_.copy_buffer(slot.pristine.get(), slot.handle, std::ssize(slot.buffer.initial));
    }
    check_cl(cl().Finish(runner_.queue()), "clFinish");
    Trial trial = runner_.time(launch, 1, clock);
    if (!trial.ok()) return trial;
    total_ns += trial.ns;
  }
  return {.ns = total_ns / launches};
}

}  // namespace lwstune::internal
