// The buffers of a user's kernel: what they start from, and the guards around them.
#pragma once

#include <map>

#include "backends/backend.h"
#include "spec/kernel/element_layout.h"
#include "spec/kernel/elements.h"

namespace lwstune::internal::inline workloads {

// A launch, and what it needs of a BufferSet.
struct BufferLaunch {
  struct Use {
    size_t buffer = 0;
    int64_t bytes = 0;
    std::optional<ImageShape> image{};  // if the kernel sees it as one
  };

  Launch launch{};
  std::vector<Use> uses{};
  // Is given a handle for each use before every launch, since a buffer moves when it grows.
  std::function<void(std::span<const DeviceMemory* const>)> set_handles{};
};

// What a launch finds besides its inputs, each as one byte that is repeated.
struct Background {
  std::optional<std::byte> guard{};  // none for each buffer's usual one
  // Of what has no `init`. None leaves it as the last launch did.
  std::optional<std::byte> fill = kPoison;
  std::optional<std::byte> local{};  // none leaves local memory as it is
  // In place of `guard`, an element of each buffer's own: for 0 the one beside the guard, and else
  // one that this number picks.
  std::optional<int> guard_like{};
};

class BufferSet {
 public:
  struct Buffer {
    std::string name;  // for messages
    ElementLayout element;
    bool written = false;
    bool read = false;
    bool restored = false;   // before every timed launch
    bool is_summed = false;  // so it has a poison of its own, which no fill replaces
    bool is_cold = false;
  };

  explicit BufferSet(Backend& backend) : backend_(backend) {}

  // Makes a buffer with guard bytes on both sides. It takes the size that each launch asks for.
  void create(Buffer buffer, uint64_t seed, int64_t bytes);
  // Takes an application's buffer, which can have no guards.
  void adopt(Buffer buffer, std::unique_ptr<DeviceMemory> memory, std::vector<std::byte> contents);
  void set_initial(size_t index, std::vector<std::byte> contents);
  size_t size() const { return slots_.size(); }
  const Buffer& operator[](size_t index) const { return slots_[index].buffer; }
  // At its size in the last launch.
  Bytes initial(size_t index) const;

  // Gives every buffer its initial contents.
  void reset(const BufferLaunch& launch);
  // These two take the buffers that are only read to be as they were.
  void set_background(const BufferLaunch& launch, const Background& background);
  double run_again(const BufferLaunch& launch, const Background& background);
  // Launches with no wait between them, each from the initial state, as many as `most` and a little
  // memory allow. Then it puts what each one left into the buffers, and calls `look`, until that
  // returns false. A result that is like the one before it is passed over.
  void run_burst(const BufferLaunch& launch, int most, const std::function<bool()>& look);
  // What an element that the last launch did not write holds, unless it has an `init`.
  std::byte fill() const { return fill_; }
  // One launch, from the initial contents as `change` leaves a copy of each. Returns its time.
  using Change = std::function<void(size_t index, std::span<std::byte> contents)>;
  double run(const BufferLaunch& launch, const Change& change = {});
  // Launches with every buffer against a guard page, where the device has those. A launch that
  // touches one ends the process. Returns whether it has; the outputs are then those of the launch
  // whose buffers were not aligned.
  bool run_between_fences(const BufferLaunch& launch);
  Trial time(const BufferLaunch& launch, int launches, Clock clock);

  // These look at what run() has left.
  using EachPiece = std::function<void(Bytes piece, int64_t offset)>;
  void read(size_t index, const EachPiece& each_piece);
  std::vector<std::byte> contents(size_t index);
  bool has_changed(size_t index);
  Trial guards_written();
  // The same, or a buffer that is only to be read.
  Trial stray_writes();

 private:
  struct Slot {
    Buffer buffer;
    uint64_t seed = 0;
    int64_t bytes = 0;
    std::vector<std::byte> initial{};  // for the largest size so far
    std::unique_ptr<DeviceMemory> guarded{};
    std::unique_ptr<DeviceMemory> memory{};  // the part of that between the guards
    std::unique_ptr<DeviceMemory> pristine{};
    std::map<ImageShape, std::unique_ptr<DeviceImage>> images{};
    std::vector<std::unique_ptr<DeviceMemory>>
        copies{};  // one for each launch of a batch, as large as `initial`
  };

  void allocate(Slot& slot, int64_t bytes);
  void keep_pristine(Slot& slot);
  void prepare(const BufferLaunch& launch);
  const DeviceImage& image_of(Slot& slot, const ImageShape& shape);
  std::byte guard_of(size_t index) const;
  void fill_guards();
  void fill_guards_like(int pick);
  void restore(Slot& slot, std::byte fill);
  void load_images(const BufferLaunch& launch, bool only_written);
  double launch_and_store(const BufferLaunch& launch, const Launch& commands);
  void store_images(const BufferLaunch& launch);
  void restore_for_timing(const BufferLaunch& launch);
  void leave_cold_data_uncached(const BufferLaunch& launch, Clock clock);
  std::optional<Trial> time_by_backend(const BufferLaunch& launch, int launches);
  std::optional<Trial> time_on_copies(const BufferLaunch& launch, int launches, Clock clock);

  Backend& backend_;
  std::vector<Slot> slots_;
  std::optional<std::byte> guard_;
  bool guards_hold_data_ = false;
  std::byte fill_ = kPoison;
};

}  // namespace lwstune::internal::inline workloads
