#include "workloads/user/buffer_set.h"

#include <algorithm>

#include "workloads/host_memory.h"
#include "workloads/user/elements.h"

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

std::string BufferSet::difference(const Slot& slot, const std::vector<std::byte>& wanted,
                                  bool exact) {
  const DataType type = exact ? DataType::kU8 : slot.buffer.type;
  std::string found;
  int64_t offset = 0;
  runner_.read(slot.handle, 0, std::ssize(wanted), [&](std::span<const std::byte> piece) {
    if (found.empty()) {
      found = disagreement(piece, &wanted[offset], type, exact ? 0 : tolerance_,
                           offset / element_size(type));
    }
    offset += std::ssize(piece);
  });
  return found;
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
    if (!slot.buffer.written && !difference(slot, slot.buffer.initial, true).empty()) {
      return {Fault::kOverrun, fmt::format("into {}, whose role is in", slot.buffer.name)};
    }
  }
  return {};
}

bool BufferSet::any_written() {
  return std::ranges::any_of(slots_, [this](const Slot& slot) {
    return slot.buffer.written && !difference(slot, slot.buffer.initial, true).empty();
  });
}

bool BufferSet::is_changed_by(const ClRunner::Launch& launch) {
  restore();
  runner_.run(launch);
  return any_written();
}

bool BufferSet::lacks_expected() const {
  return std::ranges::any_of(
      slots_, [](const Slot& slot) { return slot.buffer.written && slot.buffer.expected.empty(); });
}

void BufferSet::learn_expected(const ClRunner::Launch& launch, const std::string& who) {
  const bool changed = is_changed_by(launch);
  if (const Trial stray = stray_writes(); !stray.ok())
    fail(StatusCode::kWrongOutput, "{} {}", who, stray.reason());
  bool has_numbers = false;
  for (Slot& slot : slots_) {
    std::vector<std::byte>& expected = slot.buffer.expected;
    if (!slot.buffer.written) continue;
    if (expected.empty()) {
      runner_.read(slot.handle, 0, std::ssize(slot.buffer.initial),
                   [&](std::span<const std::byte> piece) {
                     expected.insert(expected.end(), piece.begin(), piece.end());
                   });
    }
    has_numbers = has_numbers || !all_nan(expected, slot.buffer.type);
  }
  if (!changed || !has_numbers) {
    fail(StatusCode::kWrongOutput,
         "{} writes nothing, or only NaN, so no candidate can be checked; a buffer that it also "
         "reads must be inout",
         who);
  }
  // A race need not show at once.
  for (int repeat = 0; repeat < 2; ++repeat) {
    if (const Trial again = check(launch); !again.ok()) {
      fail(StatusCode::kWrongOutput,
           "{} does not reproduce its own output ({}); if it adds in any order, give a tolerance",
           who, again.reason());
    }
  }
}

Trial BufferSet::check(const ClRunner::Launch& launch) {
  restore();
  const double ns = runner_.run(launch);
  if (Trial stray = stray_writes(); !stray.ok()) return stray;
  for (const Slot& slot : slots_) {
    const std::string found = difference(slot, slot.buffer.expected, false);
    if (found.empty()) continue;
    if (!any_written()) return {Fault::kNoOutput};
    return {Fault::kWrong, fmt::format("in {}, {}", slot.buffer.name, found)};
  }
  return {.ns = ns};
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
