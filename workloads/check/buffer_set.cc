#include "workloads/check/buffer_set.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <set>

#include "backends/host/host_memory.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/stopwatch.h"

namespace lwstune::internal::inline workloads {
namespace {

// Of one buffer, where their shape follows the candidate.
constexpr size_t kMostImagesKept = 8;
// For the results of a burst, and for the copies of a buffer in a batch.
constexpr int64_t kMostBurstBytes = 4 * kMiB;
constexpr int64_t kMostCopiesBytes = 32 * kMiB;

bool is_all_poison(const ElementLayout& element) {
  return element.all_start_as({Contents::Kind::kPoison});
}

}  // namespace

void BufferSet::create(Buffer buffer, uint64_t seed, int64_t bytes) {
  Slot& slot = slots_.emplace_back(Slot{std::move(buffer), seed, bytes});
  if (bytes > 0) allocate(slot, bytes);
}

void BufferSet::allocate(Slot& slot, int64_t bytes) {
  // The slot stays as it was if there is no room.
  std::unique_ptr<DeviceMemory> guarded = backend_.allocate(bytes + 2 * kGuardBytes);
  std::vector<std::byte> initial = slot.buffer.element.make_elements(bytes, slot.seed);
  slot.memory = backend_.part_of(*guarded, kGuardBytes, bytes);
  slot.guarded = std::move(guarded);
  slot.initial = std::move(initial);
  slot.copies.clear();
  backend_.write(*slot.memory, 0, slot.initial);
  keep_pristine(slot);
}

void BufferSet::adopt(Buffer buffer, std::unique_ptr<DeviceMemory> memory,
                      std::vector<std::byte> contents) {
  slots_.push_back(
      {.buffer = std::move(buffer), .bytes = std::ssize(contents), .memory = std::move(memory)});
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
  if (!slot.buffer.restored || is_all_poison(slot.buffer.element)) return;
  slot.pristine = backend_.allocate(std::ssize(slot.initial));
  backend_.write(*slot.pristine, 0, slot.initial);
}

const DeviceImage& BufferSet::image_of(Slot& slot, const ImageShape& shape) {
  if (const auto found = slot.images.find(shape); found != slot.images.end()) return *found->second;
  if (slot.images.size() == kMostImagesKept) slot.images.clear();
  const DeviceImage& image =
      *(slot.images[shape] = backend_.create_image(shape, slot.buffer.written));
  image.load(*slot.guarded, kGuardBytes);
  backend_.finish();
  return image;
}

void BufferSet::prepare(const BufferLaunch& launch) {
  std::vector<const DeviceMemory*> handles;
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (use.bytes > std::ssize(slot.initial)) {
      const Status room =
          to_status([&] { backend_.require_memory({use.bytes + 2 * kGuardBytes}, 2 * use.bytes); });
      if (!room.ok()) fail(StatusCode::kIllegalLaunch, "{}", room.message());
      allocate(slot, use.bytes);
    }
    slot.bytes = use.bytes;
    handles.push_back(use.image ? &image_of(slot, *use.image) : slot.memory.get());
  }
  if (launch.set_handles) launch.set_handles(handles);
}

// The usual one is not the outputs' poison, and is different for each buffer, so that a kernel that
// copies past the end of one buffer still shows in the other's guard.
std::byte BufferSet::guard_of(size_t index) const {
  return guard_.value_or(static_cast<std::byte>(0xa5 ^ (index % 64)));
}

void BufferSet::fill_guards_like(int pick) {
  guards_hold_data_ = true;
  std::mt19937_64 random(pick);
  std::vector<std::byte> guard(kGuardBytes);
  for (const Slot& slot : slots_) {
    if (!slot.guarded || slot.bytes == 0) continue;
    const int64_t size = slot.buffer.element.bytes;
    for (const bool is_after : {false, true}) {
      const int64_t beside = is_after ? slot.bytes - size : 0;
      const int64_t from =
          pick == 0 ? beside : static_cast<int64_t>(random() % (slot.bytes / size)) * size;
      // The first guard must end with a whole element.
      const int64_t phase = is_after ? 0 : size - kGuardBytes % size;
      for (int64_t at = 0; at < kGuardBytes; ++at)
        guard[at] = slot.initial[from + (at + phase) % size];
      backend_.write(*slot.guarded, is_after ? kGuardBytes + slot.bytes : 0, guard);
    }
  }
}

void BufferSet::fill_guards() {
  guards_hold_data_ = false;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.guarded || slot.bytes == 0) continue;
    for (const int64_t offset : {int64_t{0}, kGuardBytes + slot.bytes})
      backend_.start_fill(*slot.guarded, guard_of(i), offset, kGuardBytes);
  }
}

void BufferSet::restore(Slot& slot, std::byte fill) {
  const ElementLayout& element = slot.buffer.element;
  if (slot.buffer.is_summed) fill = kPoison;
  if (is_all_poison(element))
    return backend_.start_fill(*slot.guarded, fill, kGuardBytes, slot.bytes);
  const Bytes initial = Bytes(slot.initial).first(slot.bytes);
  if (fill == kPoison || std::ranges::none_of(element.members, &Member::is_poisoned)) {
    if (slot.pristine) return backend_.start_copy(*slot.pristine, *slot.memory, 0, slot.bytes);
    return backend_.write(*slot.memory, 0, initial);
  }
  std::vector<std::byte> contents(initial.begin(), initial.end());
  for (const Member& member : element.members) {
    if (member.is_poisoned())
      element.scatter(member, std::vector(slot.bytes / element.bytes * member.bytes(), fill),
                      contents);
  }
  backend_.write(*slot.memory, 0, contents);
}

void BufferSet::load_images(const BufferLaunch& launch, bool only_written) {
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (use.image && (slot.buffer.written || !only_written))
      image_of(slot, *use.image).load(*slot.guarded, kGuardBytes);
  }
}

void BufferSet::reset(const BufferLaunch& launch) {
  prepare(launch);
  guard_.reset();
  fill_ = kPoison;
  fill_guards();
  // From the host, since an overrun may have reached the copies on the device.
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (slots_[i].bytes > 0) backend_.write(*slots_[i].memory, 0, initial(i));
  }
  load_images(launch, false);
}

void BufferSet::set_background(const BufferLaunch& launch, const Background& background) {
  if (background.guard_like) {
    fill_guards_like(*background.guard_like);
  } else if (std::exchange(guard_, background.guard) != background.guard || guards_hold_data_) {
    fill_guards();
  }
  fill_ = background.fill.value_or(fill_);
  for (Slot& slot : slots_) {
    const bool stays = !background.fill && !slot.buffer.restored && !slot.buffer.is_summed;
    if (slot.buffer.written && slot.bytes > 0 && !stays) restore(slot, fill_);
  }
  load_images(launch, true);
}

void BufferSet::store_images(const BufferLaunch& launch) {
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (use.image && slot.buffer.written)
      image_of(slot, *use.image).store(*slot.guarded, kGuardBytes);
  }
}

double BufferSet::launch_and_store(const BufferLaunch& launch, const Launch& commands) {
  backend_.finish();
  const double ns = backend_.run(commands);
  store_images(launch);
  return ns;
}

double BufferSet::run(const BufferLaunch& launch, const Change& change) {
  reset(launch);
  for (size_t i = 0; change && i < slots_.size(); ++i) {
    std::vector<std::byte> contents(initial(i).begin(), initial(i).end());
    if (contents.empty()) continue;
    change(i, contents);
    backend_.write(*slots_[i].memory, 0, contents);
  }
  if (change) load_images(launch, false);
  return launch_and_store(launch, launch.launch);
}

bool BufferSet::run_between_fences(const BufferLaunch& launch) {
  prepare(launch);
  for (const Fence fence : {Fence::kBefore, Fence::kAfterAligned, Fence::kAfter}) {
    std::map<size_t, std::unique_ptr<DeviceMemory>> fenced;
    std::vector<const DeviceMemory*> handles;
    for (const BufferLaunch::Use& use : launch.uses) {
      std::unique_ptr<DeviceMemory>& memory = fenced[use.buffer];
      if (!memory)
        memory = backend_.allocate_fenced(use.bytes, fence, slots_[use.buffer].buffer.name);
      if (!memory) return false;
      backend_.write(*handles.emplace_back(memory.get()), 0, initial(use.buffer));
    }
    launch.set_handles(handles);
    backend_.run(launch.launch);
    for (const auto& [index, memory] : fenced) {
      if (const Slot& slot = slots_[index]; fence == Fence::kAfter && slot.buffer.written)
        backend_.start_copy(*memory, *slot.memory, 0, slot.bytes);
    }
  }
  return true;
}

double BufferSet::run_again(const BufferLaunch& launch, const Background& background) {
  set_background(launch, background);
  return launch_and_store(launch, background.local ? backend_.after_dirtying_local_memory(
                                                         launch.launch, *background.local)
                                                   : launch.launch);
}

void BufferSet::run_burst(const BufferLaunch& launch, int most, const std::function<bool()>& look) {
  std::vector<Slot*> written;
  int64_t each_bytes = 0;
  for (Slot& slot : slots_) {
    if (!slot.buffer.written || slot.bytes == 0) continue;
    written.push_back(&slot);
    each_bytes += slot.bytes;
  }
  const int64_t launches = std::min<int64_t>(most, kMostBurstBytes / each_bytes);
  if (launches < 2) return;
  const std::unique_ptr<DeviceMemory> kept = backend_.allocate(launches * each_bytes);
  const auto burst = [&](bool /*is_observed*/) {
    for (int64_t i = 0, at = 0; i < launches; ++i) {
      set_background(launch, {});
      for (const Launch::Command& command : launch.launch.commands)
        command(i + 1 == launches && &command == &launch.launch.commands.back());
      store_images(launch);
      for (const Slot* slot : written) {
        backend_.start_copy(*slot->memory, *kept, std::exchange(at, at + slot->bytes), slot->bytes);
      }
    }
  };
  backend_.run({{burst}});
  std::vector<std::byte> results;
  backend_.read(*kept, 0, launches * each_bytes,
                [&](Bytes piece) { results.insert(results.end(), piece.begin(), piece.end()); });
  for (int64_t at = 0; at < std::ssize(results); at += each_bytes) {
    if (at > 0 && std::memcmp(&results[at], &results[at - each_bytes], each_bytes) == 0) continue;
    Bytes rest = Bytes(results).subspan(at);
    for (const Slot* slot : written) {
      backend_.write(*slot->memory, 0, rest.first(slot->bytes));
      rest = rest.subspan(slot->bytes);
    }
    if (!look()) return;
  }
}

void BufferSet::read(size_t index, const EachPiece& each_piece) {
  const Slot& slot = slots_[index];
  int64_t offset = 0;
  backend_.read(*slot.memory, 0, slot.bytes, [&](Bytes piece) {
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

Trial BufferSet::guards_written() {
  for (size_t i = 0; i < slots_.size() && !guards_hold_data_; ++i) {
    const Slot& slot = slots_[i];
    if (!slot.guarded || slot.bytes == 0) continue;
    for (const int64_t offset : {int64_t{0}, kGuardBytes + slot.bytes}) {
      bool intact = true;
      backend_.read(*slot.guarded, offset, kGuardBytes, [&](Bytes guard) {
        intact = std::ranges::count(guard, guard_of(i)) == kGuardBytes;
      });
      if (!intact) {
        return {Fault::kOverrun,
                fmt::format("{} {}", offset == 0 ? "before the start of" : "past the end of",
                            slot.buffer.name)};
      }
    }
  }
  return {};
}

Trial BufferSet::stray_writes() {
  if (Trial overrun = guards_written(); !overrun.ok()) return overrun;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (!slot.buffer.written && has_changed(i))
      return {Fault::kOverrun, fmt::format("into {}, whose role is in", slot.buffer.name)};
  }
  return {};
}

void BufferSet::restore_for_timing(const BufferLaunch& launch) {
  std::set<size_t> restored;
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    if (!slot.buffer.restored) continue;
    if (restored.insert(use.buffer).second) restore(slot, kPoison);
    if (use.image) image_of(slot, *use.image).load(*slot.guarded, kGuardBytes);
  }
  backend_.finish();
}

void BufferSet::leave_cold_data_uncached(const BufferLaunch& launch, Clock clock) {
  backend_.start_emptying_caches();
  for (const BufferLaunch::Use& use : launch.uses) {
    const Slot& slot = slots_[use.buffer];
    if (!slot.buffer.is_cold && !use.image) backend_.start_reading(*slot.memory, slot.bytes);
  }
  // The device must not idle before the launch, unless the host's clock would count the wait.
  if (clock == Clock::kHost) backend_.finish();
}

std::optional<Trial> BufferSet::time_by_backend(const BufferLaunch& launch, int launches) {
  std::vector<RestoredBuffer> restored;
  for (const BufferLaunch::Use& use : launch.uses) {
    const Slot& slot = slots_[use.buffer];
    if (slot.buffer.restored) restored.push_back({slot.memory.get(), initial(use.buffer)});
  }
  return backend_.time_restoring(launch.launch, launches, restored);
}

// A launch that waits for the host takes longer, most of all between its stages. So where what must
// be restored is small and no input, each launch of a batch gets a copy of its own.
std::optional<Trial> BufferSet::time_on_copies(const BufferLaunch& launch, int launches,
                                               Clock clock) {
  for (const BufferLaunch::Use& use : launch.uses) {
    const Slot& slot = slots_[use.buffer];
    if (slot.buffer.restored &&
        (slot.buffer.read || use.image || launches * std::ssize(slot.initial) > kMostCopiesBytes))
      return std::nullopt;
  }
  std::vector<std::vector<const DeviceMemory*>> handles(launches);
  for (const BufferLaunch::Use& use : launch.uses) {
    Slot& slot = slots_[use.buffer];
    for (int i = 0; i < launches; ++i) {
      if (!slot.buffer.restored) {
        handles[i].push_back(use.image ? &image_of(slot, *use.image) : slot.memory.get());
        continue;
      }
      // With room for an overrun, which only a check will find.
      if (i == std::ssize(slot.copies))
        slot.copies.push_back(backend_.allocate(std::ssize(slot.initial) + kGuardBytes));
      const DeviceMemory& copy = *handles[i].emplace_back(slot.copies[i].get());
      if (slot.pristine) {
        backend_.start_copy(*slot.pristine, copy, 0, slot.bytes);
      } else {
        backend_.start_fill(copy, kPoison, 0, slot.bytes);
      }
    }
  }
  backend_.finish();
  Launch batch = launch.launch;
  int next = 0;
  batch.commands.front() = [&](bool is_observed) {
    launch.set_handles(handles[next++]);
    launch.launch.commands.front()(is_observed);
  };
  return backend_.time(batch, launches, clock);
}

// A kernel that may read what it has written must not run on that: the values could drift to where
// they are slower, a counter past the end of a buffer, or a flag could spare it its work.
Trial BufferSet::time(const BufferLaunch& launch, int launches, Clock clock) {
  prepare(launch);
  const auto is_updated = [&](const auto& use) { return slots_[use.buffer].buffer.restored; };
  const bool has_cold = std::ranges::any_of(
      launch.uses, [&](const auto& use) { return slots_[use.buffer].buffer.is_cold; });
  if (!has_cold) {
    if (std::ranges::none_of(launch.uses, is_updated))
      return backend_.time(launch.launch, launches, clock);
    std::optional<Trial> trial = time_by_backend(launch, launches);
    if (!trial && launches > 1) trial = time_on_copies(launch, launches, clock);
    if (trial) return *trial;
  }
  // To empty the caches takes far longer than a short launch, so such a batch ends early.
  constexpr int kMostColdLaunches = 4;
  const Deadline deadline = has_cold ? Deadline(0.002) : Deadline();
  double total_ns = 0;
  for (int count = 1;; ++count) {
    restore_for_timing(launch);
    if (has_cold) leave_cold_data_uncached(launch, clock);
    Trial trial = backend_.time(launch.launch, 1, clock);
    if (!trial.ok()) return trial;
    total_ns += trial.ns;
    if (count >= launches || (has_cold && count >= kMostColdLaunches) || deadline.passed())
      return {.ns = total_ns / count};
  }
}

}  // namespace lwstune::internal::inline workloads
