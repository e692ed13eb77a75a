#include "workloads/kernel/successor.h"

#include <algorithm>

#include "spec/kernel/shared_buffers.h"

namespace lwstune::internal::inline workloads {
namespace {

bool can_share(const KernelBuffer& now, const KernelBuffer& old) {
  const bool are_sums = now.check == Comparison::kSum && old.check == Comparison::kSum;
  // Raw bytes may have been given their members since, or the other way round.
  const bool has_same_numbers = now.element.has_numbers_of(old.element) ||
                                now.element.is_one_number() != old.element.is_one_number();
  return (old.is_checked() || old.is_read()) && old.role != KernelBuffer::Role::kScratch &&
         has_same_numbers && ((now.bytes == old.bytes && now.bytes > 0) || are_sums);
}

// What an `out` starts from is no input, but a part of how its kernel works.
void start_from(std::vector<std::byte> contents, size_t use, BufferLaunch& launch,
                Backend& backend) {
  const auto memory = std::make_shared<const DeviceMemory*>();
  launch.set_handles = [=, set = launch.set_handles](std::span<const DeviceMemory* const> handles) {
    *memory = handles[use];
    set(handles);
  };
  Launch::Command& first = launch.launch.commands.front();
  first = [=, &backend, contents = std::move(contents), run = first](bool is_observed) {
    backend.write(**memory, 0, contents);
    run(is_observed);
  };
}

}  // namespace

BufferLaunch bind_successor(const KernelBinder& later, const LaunchConfig& config,
                            const KernelBinder& earlier, BufferSet& buffers, Backend& backend) {
  const std::vector<KernelArg>& args = later.description().variants.front().args;
  const std::vector<KernelArg>& old_args = earlier.description().variants.front().args;
  const std::vector<const KernelArg*> paired = counterparts(args, old_args);
  std::map<size_t, size_t> slots;
  // An input of another type then holds the same random numbers, rounded.
  std::map<uint64_t, uint64_t> seeds;
  for (size_t i = 0; i < args.size(); ++i) {
    if (paired[i] == nullptr) continue;
    seeds[args[i].buffer.seed] = paired[i]->buffer.seed;
    if (can_share(args[i].buffer, paired[i]->buffer)) slots[args[i].slot] = paired[i]->slot;
  }
  for (const KernelArg& old : old_args) {
    const auto is_its = [&](const auto& pair) { return pair.second == old.slot; };
    if (old.has_buffer() && old.buffer.is_checked() && std::ranges::none_of(slots, is_its)) {
      fail(StatusCode::kWrongOutput,
           "{} is no longer a checked output of the same role, type and length",
           earlier.buffer_name(old.slot));
    }
  }
  BufferLaunch launch = later.bind(config);
  for (size_t i = 0; i < launch.uses.size(); ++i) {
    BufferLaunch::Use& use = launch.uses[i];
    const KernelBuffer& own = later.description().buffers[use.buffer];
    const auto [slot, is_new] = slots.try_emplace(use.buffer, buffers.size());
    if (is_new) {
      buffers.create({later.buffer_name(use.buffer), own.element, own.is_written(), own.is_read(),
                      own.is_restored()},
                     seeds.try_emplace(own.seed, own.seed).first->second, own.bytes);
    } else if (own.role == KernelBuffer::Role::kOut && !own.is_poisoned() && !use.image &&
               !own.element.starts_as(buffers[slot->second].element)) {
      start_from(own.element.make_elements(use.bytes, own.seed), i, launch, backend);
    }
    use.buffer = slot->second;
  }
  return launch;
}

}  // namespace lwstune::internal::inline workloads
