#include "backends/host/runner/host_runner.h"

#include <cfenv>
#include <cstring>
#include <numeric>

#include "backends/host/host_memory.h"
#include "backends/host/runner/build_folder.h"
#include "backends/host/runner/call_timer.h"
#include "backends/host/runner/fenced_memory.h"
#include "base/files.h"
#include "base/stopwatch.h"

namespace lwstune::internal::inline backends {
namespace {

constexpr int64_t kCacheLineBytes = 64;

// One launch is asked for to get a rough time, and a batch for a sample.
double seconds_for(int launches) { return launches == 1 ? 20e-6 : 200e-6; }

// From the caches of every core.
void flush_lines(std::span<const std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += kCacheLineBytes) {
#if defined(__x86_64__)
    __builtin_ia32_clflush(&bytes[at]);
#elif defined(__aarch64__)
    asm volatile("dc civac, %0" : : "r"(&bytes[at]) : "memory");
#endif
  }
#if defined(__x86_64__)
  __builtin_ia32_mfence();
#elif defined(__aarch64__)
  asm volatile("dsb ish" : : : "memory");
#endif
}

}  // namespace

HostRunner::HostRunner(std::unique_ptr<Compiler> compiler, std::string build_folder,
                       DeviceLimits limits, RunnerHooks hooks)
    : compiler_(std::move(compiler)),
      folder_(std::move(build_folder)),
      limits_(limits),
      hooks_(std::move(hooks)) {
  catch_stray_accesses();
}

std::shared_ptr<HostFunction> HostRunner::function_of(const ProgramSource& program) {
  if (unless_built(program)) load(program, compiler_->compile(program));
  const std::string library = library_path(folder_, program);
  std::shared_ptr<HostFunction>& function = functions_[library];
  if (!function) function = std::make_shared<HostFunction>(library, hooks_);
  return function;
}

std::optional<ProgramSource> HostRunner::unless_built(const ProgramSource& program) const {
  return file_size(library_path(folder_, program)) < 0 ? std::optional(program) : std::nullopt;
}

void HostRunner::load(const ProgramSource& program, const std::string& binary) {
  if (unless_built(program)) put_build_file(library_path(folder_, program), binary);
}

void HostRunner::unload(const ProgramSource& program) {
  functions_.erase(library_path(folder_, program));
}

// Twice, for the check between fences.
void HostRunner::require_memory(const std::vector<int64_t>& buffers, int64_t host_bytes) const {
  require_host_memory(host_bytes + 2 * std::reduce(buffers.begin(), buffers.end()));
}

std::unique_ptr<DeviceMemory> HostRunner::allocate(int64_t bytes) {
  return allocate_fenced(bytes, Fence::kBefore, "a buffer");
}

std::unique_ptr<DeviceMemory> HostRunner::allocate_fenced(int64_t bytes, Fence fence,
                                                          const std::string& name) {
  return std::make_unique<FencedMemory>(bytes, fence, name);
}

std::unique_ptr<DeviceMemory> HostRunner::part_of(const DeviceMemory& whole, int64_t offset,
                                                  int64_t bytes) {
  return std::make_unique<HostMemory>(std::span(address_of(whole) + offset, bytes));
}

std::unique_ptr<DeviceImage> HostRunner::create_image(const ImageShape& /*shape*/,
                                                      bool /*is_written*/) {
  reject("a function takes no image");
}

void HostRunner::start_fill(const DeviceMemory& to, std::byte value, int64_t offset,
                            int64_t bytes) {
  std::fill_n(address_of(to) + offset, bytes, value);
}

void HostRunner::start_copy(const DeviceMemory& from, const DeviceMemory& to, int64_t to_offset,
                            int64_t bytes) {
  std::copy_n(address_of(from), bytes, address_of(to) + to_offset);
}

void HostRunner::write(const DeviceMemory& to, int64_t offset, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, address_of(to) + offset);
}

void HostRunner::read(const DeviceMemory& from, int64_t offset, int64_t bytes,
                      const EachPiece& each_piece) {
  each_piece(std::span(address_of(from) + offset, bytes));
}

void HostRunner::start_emptying_caches() {
  for (const FencedMemory* memory : FencedMemory::all()) flush_lines(memory->bytes());
  are_caches_empty_ = true;
}

void HostRunner::start_reading(const DeviceMemory& from, int64_t bytes) {
  const volatile std::byte* start = address_of(from);
  for (int64_t at = 0; at < bytes; at += kCacheLineBytes) std::ignore = std::byte{start[at]};
}

// A function that sets a rounding mode must not pass it on to the others, or to their check.
Trial HostRunner::watched(const std::function<Trial()>& calls) {
  const WatchedLaunches watch(hooks_, 1);
  std::fenv_t environment;
  std::fegetenv(&environment);
  Trial trial = calls();
  std::fesetenv(&environment);
  return trial;
}

double HostRunner::run(const Launch& launch) {
  const auto call_once = [&] {
    const Stopwatch watch;
    for (const Launch::Command& command : launch.commands) command(true);
    return Trial{.ns = 1e9 * watch.seconds()};
  };
  return watched(call_once).ns;
}

Trial HostRunner::time(const Launch& launch, int launches, Clock /*clock*/) {
  if (hooks_.cold()) start_emptying_caches();
  const bool is_cold = std::exchange(are_caches_empty_, false);
  return watched(
      [&] { return is_cold ? time_one_call(launch) : time_calls(launch, seconds_for(launches)); });
}

std::optional<Trial> HostRunner::time_restoring(const Launch& launch, int launches,
                                                std::span<const RestoredBuffer> restored) {
  if (hooks_.cold()) return std::nullopt;
  return watched([&] { return time_calls_on_copies(launch, restored, seconds_for(launches)); });
}

std::vector<LaunchConfig> HostRunner::copies() { return {{"library copy"}}; }

Launch HostRunner::copy(const LaunchConfig& /*config*/, const DeviceMemory& from,
                        const DeviceMemory& to, int64_t bytes) {
  const auto repeat = [from = address_of(from), to = address_of(to), bytes](
                          int64_t calls, std::span<const BufferCopies> /*copies*/) {
    for (; calls > 0; --calls) {
      std::memcpy(to, from, bytes);
      asm volatile("" : : : "memory");
    }
  };
  return {.commands = {[repeat](bool /*is_observed*/) { repeat(1, {}); }}, .repeat = repeat};
}

}  // namespace lwstune::internal::inline backends
