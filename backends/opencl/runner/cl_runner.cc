#include "backends/opencl/runner/cl_runner.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/host/host_memory.h"
#include "backends/opencl/runner/cl_image.h"
#include "base/numbers.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

constexpr int64_t kStagingBytes = 4 * kMiB;
constexpr std::string_view kCopySource =
#include "backends/opencl/runner/copy.cl.inc"
    ;
constexpr std::string_view kClockProbeSource =
#include "backends/opencl/runner/clock_probe.cl.inc"
    ;
constexpr std::string_view kDelaySource =
#include "backends/opencl/runner/delay.cl.inc"
    ;
constexpr std::string_view kTouchSource =
#include "backends/opencl/runner/touch.cl.inc"
    ;
// A smaller batch is of launches that take longer than it does to queue them.
constexpr int kLeastDelayedLaunches = 8;
// A driver that lists this extension models its times, and does not spend them.
constexpr std::string_view kSimulatedTime = "cl_lwstune_simulated_time";
constexpr const char* kDriverCopy = "driver copy";
constexpr const char* kKernelCopy = "kernel copy";

ProgramSource copy_program() { return {std::string(kCopySource), ""}; }

// 0 where the driver has none to give.
cl_ulong timestamp(cl_event event, cl_profiling_info which) {
  cl_ulong time = 0;
  const cl_int code = cl().GetEventProfilingInfo(event, which, sizeof time, &time, nullptr);
  return code == CL_SUCCESS ? time : 0;
}

void enqueue_copy(cl_command_queue queue, cl_mem from, cl_mem to, int64_t to_offset, int64_t bytes,
                  cl_event* event) {
  check_cl(cl().EnqueueCopyBuffer(queue, from, to, 0, to_offset, bytes, 0, nullptr, event),
           "clEnqueueCopyBuffer");
}

}  // namespace

ClRunner::ClRunner(cl_context context, cl_device_id device, RunnerHooks hooks)
    : hooks_(std::move(hooks)),
      programs_(context, device),
      queue_(create_profiling_queue(context, device)),
      staging_(create_buffer(context, kStagingBytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)),
      clock_check_(has_extension(device, kSimulatedTime)),
      is_nvidia_(lowercase(programs_.device().id.vendor).starts_with("nvidia")) {
  cl_int code = CL_SUCCESS;
  mapped_ = cl().EnqueueMapBuffer(queue(), staging_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                  kStagingBytes, 0, nullptr, nullptr, &code);
  check_cl(code, "clEnqueueMapBuffer");
}

ClRunner::~ClRunner() {
  warn_cl(cl().EnqueueUnmapMemObject(queue(), staging_.get(), mapped_, 0, nullptr, nullptr),
          "clEnqueueUnmapMemObject");
  warn_cl(cl().Finish(queue()), "clFinish");
}

void ClRunner::require_memory(const std::vector<int64_t>& buffers, int64_t host_bytes) const {
  int64_t total = 0;
  for (const int64_t bytes : buffers) {
    if (bytes > device().max_buffer_bytes) {
      fail(StatusCode::kOutOfMemory, "it needs a buffer of {} MiB, and the device allows {} MiB",
           ceil_div(bytes, kMiB), device().max_buffer_bytes / kMiB);
    }
    total += bytes;
  }
  if (total > device().memory_bytes) {
    fail(StatusCode::kOutOfMemory, "it needs {} MiB of device memory, and there are {} MiB",
         ceil_div(total, kMiB), device().memory_bytes / kMiB);
  }
  require_host_memory(host_bytes + (device().shares_host_memory ? total : 0));
}

Trial ClRunner::build(const KernelSource& kernel) {
  return as_trial([&] {
    const Owned<cl_kernel> built = programs_.create_kernel(kernel.program, kernel.name);
    const KernelLimits limits = kernel_limits(built.get(), device());
    return Trial{.largest_group = limits.required ? 0 : limits.max_group_size};
  });
}

std::optional<ProgramSource> ClRunner::unless_built(const ProgramSource& program) const {
  if (programs_.contains(program)) return std::nullopt;
  return program;
}

double ClRunner::run(const Launch& launch) { return by_device_clock(watched(launch, 1)).ns; }

// Returns the bytes of each.
int64_t ClRunner::make_evictors() {
  // Drivers misreport their caches: 4 MiB for 50 MB of L2 on one. No GPU's is near a 500th of its
  // memory.
  const int64_t wanted = device().limits.gpu
                             ? std::clamp(device().memory_bytes / 512, 16 * kMiB, 256 * kMiB)
                             : host_cache_bytes();
  const int64_t bytes = std::min(wanted, device().max_buffer_bytes);
  while (evictors_.size() < 2) {
    std::unique_ptr<DeviceMemory> buffer = allocate(bytes);
    fill(*buffer, std::byte{1}, 0, bytes);
    evictors_.push_back(std::move(buffer));
  }
  return bytes;
}

void ClRunner::start_emptying_caches() {
  const int64_t bytes = make_evictors();
  for (const auto& evictor : evictors_) start_reading(*evictor, bytes);
}

void ClRunner::start_reading(const DeviceMemory& from, int64_t bytes) {
  const int64_t count = std::min<int64_t>(ceil_div(bytes / 4, int64_t{8}), INT32_MAX);
  if (count == 0) return;
  cl_kernel kernel = own_kernel(kTouchSource, "touch");
  set_argument(kernel, 0, cl_handle_of(from));
  set_argument(kernel, 1, static_cast<cl_uint>(count));
  set_argument(kernel, 2, static_cast<cl_uint>(count));
  set_argument<cl_mem>(kernel, 3, nullptr);
  enqueue(queue(), kernel,
          make_range(std::array{static_cast<size_t>(count)}, LocalSize{small_group(kernel), 1, 1},
                     true),
          nullptr);
}

// By a kernel, since the driver's own copy may go round the caches.
void ClRunner::evict_caches() {
  const int64_t bytes = make_evictors();
  const size_t group = small_group(copy_kernel(1));
  run(copy({kKernelCopy, {{"items", 1}}, LocalSize{group, 1, 1}}, *evictors_[0], *evictors_[1],
           bytes));
}

// The host takes 3 to 7 us to queue a launch, which is longer than a small one runs.
void ClRunner::delay_queue(size_t commands) {
  cl_kernel kernel = own_kernel(kDelaySource, "delay");
  set_argument<cl_mem>(kernel, 0, nullptr);
  set_argument(kernel, 1, static_cast<cl_uint>(commands));
  enqueue(queue(), kernel, {}, nullptr);
}

Trial ClRunner::time(const Launch& launch, int launches, Clock clock) {
  if (hooks_.cold()) evict_caches();
  if (launch.is_queued_ahead && is_nvidia_ && clock == Clock::kDevice &&
      launches >= kLeastDelayedLaunches)
    delay_queue(launches * launch.commands.size());
  const LaunchTimes times = watched(launch, launches);
  if (clock == Clock::kHost) return {.ns = times.host_ns / launches};
  Trial trial = by_device_clock(times);
  if (!trial.ok() || !clock_check_.is_in_doubt()) return trial;
  probe_clock();
  return by_device_clock(times);
}

LaunchTimes ClRunner::watched(const Launch& launch, int launches) {
  const WatchedLaunches watch(hooks_, launches);
  return launch_and_wait(launch, launches);
}

Launch::Command ClRunner::command(Enqueue enqueue) {
  return [this, enqueue = std::move(enqueue)](bool is_observed) {
    cl_event event = nullptr;
    enqueue(is_observed ? &event : nullptr);
    if (is_observed) events_.emplace_back(event);
  };
}

LaunchTimes ClRunner::launch_and_wait(const Launch& launch, int launches) {
  events_.clear();
  const Stopwatch host;
  for (int i = 0; i < launches; ++i) {
    // On NVIDIA's driver a launch with an event takes longer, which a batch is meant to avoid, and
    // one that is ended takes the later ones with it.
    const bool has_event = !is_nvidia_ || i == 0 || i == launches - 1;
    for (const Launch::Command& one : launch.commands) one(has_event);
  }
  finish();
  const double host_ns = host.seconds() * 1e9;
  const std::vector<Owned<cl_event>> events = std::exchange(events_, {});
  for (const Owned<cl_event>& event : events) require_completed(event.get());
  return {
      launches, host_ns, timestamp(events.front().get(), CL_PROFILING_COMMAND_START),
      timestamp(events[events.size() - launch.commands.size()].get(), CL_PROFILING_COMMAND_START),
      timestamp(events.back().get(), CL_PROFILING_COMMAND_END)};
}

Trial ClRunner::by_device_clock(const LaunchTimes& times) {
  if (std::string objection = clock_check_.objection(times); !objection.empty())
    return {Fault::kBadClock, std::move(objection)};
  return {.ns = static_cast<double>(times.end - times.start) / times.launches};
}

void ClRunner::probe_clock() {
  Owned<cl_kernel> kernel;
  Owned<cl_mem> out;
  const auto probe = [&](size_t work_items) {
    if (!kernel) {
      kernel = programs_.create_kernel({std::string(kClockProbeSource), ""}, "clock_probe");
      out = create_buffer(programs_.context(), sizeof(cl_uint));
      set_argument(kernel.get(), 0, out.get());
    }
    const NdRange range{.global = {work_items, 1, 1},
                        .local = LocalSize{small_group(kernel.get()), 1, 1}};
    return launch_and_wait(
        launch([&](cl_event* event) { enqueue(queue(), kernel.get(), range, event); }), 1);
  };
  // A probe that cannot run is no fault of the candidate, and no evidence against the clock.
  std::ignore = to_status([&] { clock_check_.settle(probe); });
}

std::unique_ptr<DeviceMemory> ClRunner::allocate(int64_t bytes) {
  return std::make_unique<ClBuffer>(create_buffer(programs_.context(), bytes));
}

std::unique_ptr<DeviceMemory> ClRunner::part_of(const DeviceMemory& whole, int64_t offset,
                                                int64_t bytes) {
  const cl_buffer_region region{static_cast<size_t>(offset), static_cast<size_t>(bytes)};
  return std::make_unique<ClBuffer>(cl_create("clCreateSubBuffer", cl().CreateSubBuffer,
                                              cl_handle_of(whole), CL_MEM_READ_WRITE,
                                              CL_BUFFER_CREATE_TYPE_REGION, &region));
}

std::unique_ptr<DeviceImage> ClRunner::create_image(const ImageShape& shape, bool is_written) {
  return std::make_unique<ClImage>(*this, shape, is_written);
}

void ClRunner::fill(const DeviceMemory& to, std::byte value, int64_t offset, int64_t bytes) {
  start_fill(to, value, offset, bytes);
  finish();
}

void ClRunner::finish() { check_cl(cl().Finish(queue()), "clFinish"); }

void ClRunner::start_fill(const DeviceMemory& to, std::byte value, int64_t offset, int64_t bytes) {
  // Drivers fill a pattern at a time, so a long one is faster.
  std::array<std::byte, 16> pattern;
  pattern.fill(value);
  const int64_t bulk = offset % 16 == 0 ? bytes / 16 * 16 : 0;
  const auto fill_part = [&](size_t width, int64_t at, int64_t count) {
    if (count == 0) return;
    check_cl(cl().EnqueueFillBuffer(queue(), cl_handle_of(to), pattern.data(), width, at, count, 0,
                                    nullptr, nullptr),
             "clEnqueueFillBuffer");
  };
  fill_part(pattern.size(), offset, bulk);
  fill_part(1, offset + bulk, bytes - bulk);
}

void ClRunner::write(const DeviceMemory& to, int64_t offset, std::span<const std::byte> bytes) {
  check_cl(cl().EnqueueWriteBuffer(queue(), cl_handle_of(to), CL_TRUE, offset, bytes.size(),
                                   bytes.data(), 0, nullptr, nullptr),
           "clEnqueueWriteBuffer");
}

void ClRunner::read(const DeviceMemory& from, int64_t offset, int64_t bytes,
                    const EachPiece& each_piece) {
  for (int64_t at = 0; at < bytes; at += kStagingBytes) {
    const size_t count = std::min(kStagingBytes, bytes - at);
    check_cl(cl().EnqueueReadBuffer(queue(), cl_handle_of(from), CL_TRUE, offset + at, count,
                                    mapped_, 0, nullptr, nullptr),
             "clEnqueueReadBuffer");
    each_piece({static_cast<const std::byte*>(mapped_), count});
  }
}

void ClRunner::start_copy(const DeviceMemory& from, const DeviceMemory& to, int64_t to_offset,
                          int64_t bytes) {
  enqueue_copy(queue(), cl_handle_of(from), cl_handle_of(to), to_offset, bytes, nullptr);
}

std::vector<LaunchConfig> ClRunner::copies() {
  std::vector<LaunchConfig> copies{{kDriverCopy}};
  for (const int64_t items : {1, 4}) {
    for (const size_t size : {64, 128, 256, 1024}) {
      if (size <= device().limits.max_item_sizes[0]) {
        copies.push_back({kKernelCopy, {{"items", items}}, LocalSize{size, 1, 1}});
      }
    }
  }
  return copies;
}

std::optional<ProgramSource> ClRunner::unbuilt_copy_program() const {
  const bool is_built = std::ranges::any_of(
      own_kernels_, [](const auto& kernel) { return kernel.first.starts_with("copy"); });
  return is_built ? std::nullopt : unless_built(copy_program());
}

cl_kernel ClRunner::own_kernel(std::string_view source, const std::string& name) {
  Owned<cl_kernel>& kernel = own_kernels_[name];
  if (!kernel) kernel = programs_.create_kernel({std::string(source), ""}, name);
  return kernel.get();
}

size_t ClRunner::small_group(cl_kernel kernel) const {
  const KernelLimits limits = kernel_limits(kernel, device());
  return std::bit_floor(std::min({size_t{64}, limits.max_group_size, limits.max_item_sizes[0]}));
}

cl_kernel ClRunner::copy_kernel(int64_t items) {
  return own_kernel(kCopySource, fmt::format("copy{}", items));
}

Launch ClRunner::copy(const LaunchConfig& config, const DeviceMemory& source,
                      const DeviceMemory& target, int64_t bytes) {
  cl_mem from = cl_handle_of(source);
  cl_mem to = cl_handle_of(target);
  if (!config.lws) {
    return launch([this, from, to, bytes](cl_event* event) {
      enqueue_copy(queue(), from, to, 0, bytes, event);
    });
  }
  if (bytes / 16 > UINT32_MAX) fail(StatusCode::kIllegalLaunch, "too much for the copy kernel");
  const int64_t items = config.params.at("items");
  cl_kernel kernel = copy_kernel(items);
  NdRange range{.local = config.lws};
  range.global[0] = round_up(ceil_div(bytes, 16 * items), static_cast<int64_t>((*config.lws)[0]));
  require_legal(range, kernel_limits(kernel, device()));
  // The kernel is shared, so each launch sets its own arguments.
  return launch([this, kernel, range, from, to, bytes](cl_event* event) {
    set_argument(kernel, 0, from);
    set_argument(kernel, 1, to);
    set_argument(kernel, 2, static_cast<cl_uint>(bytes / 16));
    set_argument(kernel, 3, static_cast<cl_uint>(bytes % 16));
    enqueue(queue(), kernel, range, event);
  });
}

}  // namespace lwstune::internal::inline backends
