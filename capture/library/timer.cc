#include "capture/library/timer.h"

#include <deque>
#include <map>
#include <unordered_map>

namespace lwstune::internal::inline capture {
namespace {

// An event costs a GPU's driver some microseconds. So after a site's first launches, one that is
// short is timed with a chance of its length in this.
constexpr uint64_t kLaunchesAllTimed = 64;
constexpr uint64_t kNsForEachTiming = 1'000'000;
constexpr uint64_t kMostWeight = 16;
// Drivers without a clock give counters.
constexpr cl_ulong kShortestLaunchNs = 10;

struct Timing {
  cl_event event;
  Tally* tally;
  uint64_t weight;
};

struct TimerTables {
  std::map<cl_command_queue, std::deque<Timing>> pending;
  std::atomic<uint64_t> pending_count = 0;
  // The list that each queue was asked for with, where profiling was added to it.
  std::unordered_map<cl_command_queue, std::vector<cl_queue_properties>> secretly_profiled;
};

// Not a fixed stride, which a loop in the program could keep step with.
uint64_t scrambled(uint64_t count) { return site_key(count, 0); }

void add_time(const Timing& timing) {
  const auto query = driver().clGetEventProfilingInfo;
  const auto start = ask<cl_ulong>(query, timing.event, CL_PROFILING_COMMAND_START);
  const auto end = ask<cl_ulong>(query, timing.event, CL_PROFILING_COMMAND_END);
  if (start == 0 || end < start + kShortestLaunchNs) return;
  Tally& tally = *timing.tally;
  const uint64_t earlier = tally.timed++;
  tally.weight += timing.weight;
  tally.weighted_ns += timing.weight * (end - start);
  const uint64_t place =
      earlier < tally.sample_ns.size() ? earlier : scrambled(~earlier) % (earlier + 1);
  if (place < tally.sample_ns.size()) tally.sample_ns[place] = end - start;
}

// The oldest of the first queue from `queue` on, which is set to that queue.
std::optional<Timing> take_timing(uintptr_t& queue) {
  auto& pending = table<TimerTables>().pending;
  const auto lock = lock_tables();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto found = pending.lower_bound(reinterpret_cast<cl_command_queue>(queue));
  if (found == pending.end()) return std::nullopt;
  queue = reinterpret_cast<uintptr_t>(found->first);
  const Timing timing = found->second.front();
  found->second.pop_front();
  if (found->second.empty()) pending.erase(found);
  return timing;
}

void note_queue(cl_command_queue queue, bool is_secret, std::vector<cl_queue_properties> asked) {
  const auto lock = lock_tables();
  auto& queues = table<TimerTables>().secretly_profiled;
  queues.erase(queue);
  if (is_secret) queues.emplace(queue, std::move(asked));
}

std::optional<std::vector<cl_queue_properties>> hidden_request(cl_command_queue queue) {
  const auto lock = lock_tables();
  const auto& queues = table<TimerTables>().secretly_profiled;
  const auto found = queues.find(queue);
  return found == queues.end() ? std::nullopt : std::optional(found->second);
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties asked, cl_int* code) {
  const auto create = driver().clCreateCommandQueue;
  cl_command_queue queue = create(context, device, asked | CL_QUEUE_PROFILING_ENABLE, code);
  const bool is_secret = queue != nullptr && (asked & CL_QUEUE_PROFILING_ENABLE) == 0;
  if (queue == nullptr) queue = create(context, device, asked, code);
  guarded([&] { note_queue(queue, is_secret, {}); });
  return queue;
}

// Empty where the list needs no change, or is for a queue on the device.
std::vector<cl_queue_properties> with_profiling(std::vector<cl_queue_properties> list) {
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    if (list[i] != CL_QUEUE_PROPERTIES) continue;
    if ((list[i + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0) return {};
    list[i + 1] |= CL_QUEUE_PROFILING_ENABLE;
    return list;
  }
  if (list.empty()) list.push_back(0);
  list.insert(list.begin(), {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE});
  return list;
}

cl_command_queue create_queue_with_list(cl_context context, cl_device_id device,
                                        const cl_queue_properties* list, cl_int* code) {
  const auto create = driver().clCreateCommandQueueWithProperties;
  std::vector<cl_queue_properties> asked;
  cl_command_queue queue = nullptr;
  guarded([&] {
    size_t length = 0;
    while (list != nullptr && list[length] != 0) length += 2;
    if (list != nullptr) asked.assign(list, list + length + 1);
    if (const auto changed = with_profiling(asked); !changed.empty())
      queue = create(context, device, changed.data(), code);
  });
  const bool is_secret = queue != nullptr;
  if (queue == nullptr) queue = create(context, device, list, code);
  guarded([&] { note_queue(queue, is_secret, std::move(asked)); });
  return queue;
}

cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, size_t size, void* value,
                      size_t* size_out) {
  std::optional<std::vector<cl_queue_properties>> asked;
  if (what == CL_QUEUE_PROPERTIES || what == CL_QUEUE_PROPERTIES_ARRAY)
    guarded([&] { asked = hidden_request(queue); });
  if (asked && what == CL_QUEUE_PROPERTIES_ARRAY) {
    const size_t bytes = asked->size() * sizeof(cl_queue_properties);
    if (const cl_int code = driver().clGetCommandQueueInfo(queue, what, 0, nullptr, size_out))
      return code;
    if (value != nullptr && size < bytes) return CL_INVALID_VALUE;
    if (value != nullptr && bytes > 0) std::memcpy(value, asked->data(), bytes);
    if (size_out != nullptr) *size_out = bytes;
    return CL_SUCCESS;
  }
  const cl_int code = driver().clGetCommandQueueInfo(queue, what, size, value, size_out);
  if (asked && code == CL_SUCCESS && value != nullptr)
    *static_cast<cl_command_queue_properties*>(value) &= ~cl_ulong{CL_QUEUE_PROFILING_ENABLE};
  return code;
}

cl_int get_event_times(cl_event event, cl_profiling_info what, size_t size, void* value,
                       size_t* size_out) {
  bool is_hidden = false;
  guarded([&] {
    auto* const queue =
        ask<cl_command_queue>(driver().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    is_hidden = queue != nullptr && hidden_request(queue).has_value();
  });
  if (is_hidden) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return driver().clGetEventProfilingInfo(event, what, size, value, size_out);
}

}  // namespace

uint64_t timing_weight(const Tally& tally) {
  const uint64_t launches = tally.launches;
  if (orders().timing == Orders::Timing::kEveryLaunch || launches < kLaunchesAllTimed) return 1;
  // A program that is far ahead of the device has no times yet.
  const uint64_t usual_ns = tally.weighted_ns / std::max<uint64_t>(1, tally.weight);
  const uint64_t weight = std::min(kMostWeight, kNsForEachTiming / (usual_ns + 1) + 1);
  return scrambled(launches) % weight == 0 ? weight : 0;
}

void time_when_ended(cl_command_queue queue, cl_event event, Tally& tally, uint64_t weight) {
  auto& tables = table<TimerTables>();
  const auto lock = lock_tables();
  tables.pending[queue].push_back({event, &tally, weight});
  ++tables.pending_count;
}

void collect_times() {
  auto& tables = table<TimerTables>();
  for (uintptr_t queue = 0; tables.pending_count > 0;) {
    const std::optional<Timing> timing = take_timing(queue);
    if (!timing) return;
    cl_int status = CL_INVALID_EVENT;
    const cl_int code = driver().clGetEventInfo(timing->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                sizeof status, &status, nullptr);
    if (code == CL_SUCCESS && status > CL_COMPLETE) {
      const auto lock = lock_tables();
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      tables.pending[reinterpret_cast<cl_command_queue>(queue++)].push_front(*timing);
      continue;
    }
    if (code == CL_SUCCESS && status == CL_COMPLETE) add_time(*timing);
    driver().clReleaseEvent(timing->event);
    --tables.pending_count;
  }
}

void forget_times() {
  table<TimerTables>().pending.clear();
  table<TimerTables>().pending_count = 0;
}

void hook_profiling(cl_icd_dispatch& hooks) {
  replace(hooks.clCreateCommandQueue, create_queue);
  replace(hooks.clCreateCommandQueueWithProperties, create_queue_with_list);
  replace(hooks.clGetCommandQueueInfo, get_queue_info);
  replace(hooks.clGetEventProfilingInfo, get_event_times);
}

}  // namespace lwstune::internal::inline capture
