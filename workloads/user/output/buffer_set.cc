#include "workloads/user/output/buffer_set.h"

#include <algorithm>
#include <cstring>

#include "workloads/host_memory.h"

namespace lwstune::internal {
namespace {

// Of one buffer, where their shape follows the candidate.
constexpr size_t kMostImagesKept = 8;

// Not the outputs' poison, and different for each buffer, so that a kernel that copies past the end
// of one buffer still shows in the other's guard.
std::byte guard_byte(size_t index) { return static_cast<std::byte>(0xa5 ^ (index % 64)); }

}  // namespace

void BufferSet::create(Buffer buffer, Contents init, uint64_t seed, int64_t bytes) {
  Slot& slot = slots_.emplace_back(Slot{std::move(buffer), std::move(init), seed, bytes});
  if (bytes > 0) allocate(slot, bytes);
}

void BufferSet::allocate(Slot& slot, int64_t bytes) {
  // The slot stays as it was if there is no room.
  Owned<cl_mem> guarded = create_buffer(runner_.programs().context(), bytes + 2 * kGuardBytes);
  std::vector<std::byte> initial = make_contents(slot.init, slot.buffer.type, bytes, slot.seed);
  const cl_buffer_region region{kGuardBytes, static_cast<size_t>(bytes)};
  slot.part = cl_create("clCreateSubBuffer", cl().CreateSubBuffer, guarded.get(), CL_MEM_READ_WRITE,
                        CL_BUFFER_CREATE_TYPE_REGION, &region);
  slot.guarded = std::move(guarded);
  slot.initial = std::move(initial);
  slot.handle = slot.part.get();
  runner_.write(slot.handle, 0, slot.initial);
  keep_pristine(slot);
}

void BufferSet::adopt(Buffer buffer, cl_mem handle, std::vector<std::byte> contents) {
  slots_.push_back({.buffer = std::move(buffer), .bytes = std::ssize(contents), .handle = handle});
  set_initial(slots_.size() - 1, std::move(contents));
}

void BufferSet::set_initial(size_t index, std::vector<std::byte> contents) {
  slots_[index].initial = std::move(contents);
  keep_pristine(slots_[index]);
}

Bytes BufferSet::initial(size_t index) const {
  return Bytes(slots_[index].initial).first(slots_[index].bytes);
}

void BufferSet::keep_pristine(Slot& slot) {
  if (!slot.buffer.written || !slot.buffer.read) return;
  slot.pristine = create_buffer(runner_.programs().context(), std::ssize(slot.initial));
  runner_.write(slot.pristine.get(), 0, slot.initial);
}

const DeviceImage& BufferSet::image_of(Slot& slot, const ImageShape& shape) {
  if (const auto found = slot.images.find(shape); found != slot.images.end()) return found->second;
  if (slot.images.size() == kMostImagesKept) slot.images.clear();
  const DeviceImage& image =
      slot.images.try_emplace(shape, runner_, shape, slot.buffer.written).first->second;
  image.load(slot.guarded.get(), kGuardBytes);
  check_cl(cl().Finish(runner_.queue()), "clFinish");
  return image;
}

void BufferSet::prepare(const BufferLaunch& launch) {
  std::vector<cl_mem> handles;
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (use.bytes > std::ssize(slot.initial)) {
      const Status room =
          to_status([&] { runner_.require_memory({use.bytes + 2 * kGuardBytes}, 2 * use.bytes); });
      if (!room.ok()) fail(StatusCode::kIllegalLaunch, "{}", room.message());
      allocate(slot, use.bytes);
    }
    slot.bytes = use.bytes;
    handles.push_back(use.image ? image_of(slot, *use.image).handle() : slot.handle);
  }
  if (launch.set_handles) launch.set_handles(handles);
}

void BufferSet::restore() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (slot.bytes == 0) continue;
    if (slot.guarded) {
      runner_.fill(slot.guarded.get(), guard_byte(i), 0, kGuardBytes);
      runner_.fill(slot.guarded.get(), guard_byte(i), kGuardBytes + slot.bytes, kGuardBytes);
    }
    runner_.write(slot.handle, 0, initial(i));
  }
}

double BufferSet::run(const BufferLaunch& launch, const Change& change) {
  prepare(launch);
  restore();
  for (size_t i = 0; change && i < slots_.size(); ++i) {
    std::vector<std::byte> contents(initial(i).begin(), initial(i).end());
    if (contents.empty()) continue;
    change(i, contents);
    runner_.write(slots_[i].handle, 0, contents);
  }
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (use.image) image_of(slot, *use.image).load(slot.guarded.get(), kGuardBytes);
  }
  check_cl(cl().Finish(runner_.queue()), "clFinish");
  const double ns = runner_.run(launch.launch);
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (use.image && slot.buffer.written)
      image_of(slot, *use.image).store(slot.guarded.get(), kGuardBytes);
  }
  return ns;
}

void BufferSet::read(size_t index, const EachPiece& each_piece) {
  const Slot& slot = slots_[index];
  int64_t offset = 0;
  runner_.read(slot.handle, 0, slot.bytes, [&](Bytes piece) {
    each_piece(piece, offset);
    offset += std::ssize(piece);
  });
}

std::vector<std::byte> BufferSet::contents(size_t index) {
  std::vector<std::byte> all(slots_[index].bytes);
  read(index, [&](Bytes piece, int64_t offset) { std::ranges::copy(piece, all.begin() + offset); });
  return all;
}

bool BufferSet::has_changed(size_t index) {
  bool changed = false;
  read(index, [&](Bytes piece, int64_t offset) {
    changed = changed || std::memcmp(piece.data(), &initial(index)[offset], piece.size()) != 0;
  });
  return changed;
}

Trial BufferSet::stray_writes() {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.guarded || slot.bytes == 0) continue;
    for (const int64_t offset : {int64_t{0}, kGuardBytes + slot.bytes}) {
      bool intact = true;
      runner_.read(slot.guarded.get(), offset, kGuardBytes, [&](Bytes guard) {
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

void BufferSet::restore_updated(const BufferLaunch& launch) {
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (!slot.pristine) continue;
    if (use.image) {
      image_of(slot, *use.image).load(slot.pristine.get(), 0);
    } else {
      runner_.copy_buffer(slot.pristine.get(), slot.handle, slot.bytes);
    }
  }
  check_cl(cl().Finish(runner_.queue()), "clFinish");
}

// A kernel that reads its own output must not run on it: the values could drift to where they are
// slower, or a counter past the end of a buffer.
Trial BufferSet::time(const BufferLaunch& launch, int launches, Clock clock) {
  prepare(launch);
  const auto is_updated = [&](const auto& use) { return slots_[use.buffer].pristine != nullptr; };
  if (std::ranges::none_of(launch.uses, is_updated))
    return runner_.time(launch.launch, launches, clock);
  double total_ns = 0;
  for (int i = 0; i < launches; ++i) {
    restore_updated(launch);
    Trial trial = runner_.time(launch.launch, 1, clock);
    if (!trial.ok()) return trial;
    total_ns += trial.ns;
  }
  return {.ns = total_ns / launches};
}

}  // namespace lwstune::internal
