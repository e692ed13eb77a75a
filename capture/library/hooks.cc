#include "capture/library/hooks.h"

#include <pthread.h>

#include <cstdlib>

#include "capture/library/cleared_memory.h"
#include "capture/library/other_costs.h"
#include "capture/library/recorder.h"
#include "capture/library/timer.h"
#include "capture/library/tuned_launch.h"
#include "capture/library/unseen_work.h"

namespace lwstune::internal::inline capture {
namespace {

void collect() {
  guarded([] {
    if (orders().times()) collect_times();
    if (orders().captures()) collect_captures();
  });
}

// Registered once the driver has started, so that it runs before the driver's own handlers.
void collect_at_exit() {
  static std::atomic<bool> is_registered = false;
  if (!is_registered.exchange(true)) std::ignore = std::atexit(collect);
}

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t* offset,
                      const size_t* global, const size_t* local, cl_uint wait_count,
                      const cl_event* wait_list, cl_event* event) {
  Enqueue launch{queue, kernel, axes, offset, global, local, wait_count, wait_list, event};
  KnownSite site;
  Snapshot* snapshot = nullptr;
  uint64_t weight = 0;
  guarded([&] {
    site = site_of(launch);
    if (site.tally == nullptr) return;
    if (orders().captures()) snapshot = begin_capture(launch, site);
    if (orders().times()) weight = timing_weight(*site.tally);
  });
  if (site.tally == nullptr) return launch.send();

  cl_event own_event = nullptr;
  if (weight > 0 && event == nullptr) launch.event = &own_event;
  const cl_int code = send_tuned(launch, site);
  if (code == CL_SUCCESS) ++site.tally->launches;
  if (snapshot == nullptr && weight == 0) return code;
  guarded([&] {
    collect_at_exit();
    if (snapshot != nullptr) end_capture(snapshot, code);
    if (weight == 0 || code != CL_SUCCESS) return;
    collect_times();
    if (event == nullptr || driver().clRetainEvent(*event) == CL_SUCCESS)
      time_when_ended(queue, *launch.event, *site.tally, weight);
  });
  return code;
}

// The specification defines a task as this launch.
cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event) {
  const size_t one = 1;
  return enqueue_kernel(queue, kernel, 1, nullptr, &one, &one, wait_count, wait_list, event);
}

// After a call in which the program may have waited, and which may be its last before a crash.
template <auto... kWait>
void collect_after(cl_icd_dispatch& hooks) {
  const auto hook = [&]<auto kOne>() {
    replace(hooks.*kOne, [](auto... args) {
      const auto result = (driver().*kOne)(args...);
      collect();
      return result;
    });
  };
  (hook.template operator()<kWait>(), ...);
}

void survive_forks() {
  const auto lock = [] { this_process->mutex.lock(); };
  const auto unlock = [] { this_process->mutex.unlock(); };
  pthread_atfork(lock, unlock, [] {
    this_process->mutex.unlock();
    guarded([] {
      forget_times();
      forget_captures();
    });
  });
}

bool join_lwstune(const cl_icd_dispatch& table) {
  const char* address = std::getenv(kJournalVariable);
  std::unique_ptr<Journal> shared = address == nullptr ? nullptr : Journal::attach(address);
  uint64_t place = 0;
  const std::optional<Journal::Record> first = shared ? shared->next(place) : std::nullopt;
  if (!first || first->kind != Journal::Kind::kOrders) return false;
  this_process = new Process{table, std::move(shared), from_bytes<Orders>(first->bytes)};
  ++journal().counters().processes;
  survive_forks();
  return true;
}

}  // namespace

cl_icd_dispatch with_hooks(const cl_icd_dispatch& table) noexcept {
  // Two loaders in one process share the first one's table: it finds any driver by the handle.
  static const bool has_joined = [&] {
    try {
      return join_lwstune(table);
    } catch (const std::exception&) {
      return false;
    }
  }();
  cl_icd_dispatch hooks = table;
  if (!has_joined) return hooks;
  using Cl = cl_icd_dispatch;
  hook_programs(hooks);
  hook_kernels(hooks);
  hook_devices(hooks);
  hook_unseen_work(hooks);
  replace(hooks.clEnqueueNDRangeKernel, enqueue_kernel);
  replace(hooks.clEnqueueTask, enqueue_task);
  if (orders().captures() || orders().applies != 0) hook_arguments(hooks);
  if (orders().captures()) {
    hook_new_memory(hooks);
    hook_user_events(hooks);
  }
  if (orders().times()) hook_profiling(hooks);
  if (orders().times() || orders().captures()) {
    collect_after<&Cl::clFinish, &Cl::clWaitForEvents, &Cl::clEnqueueReadBuffer,
                  &Cl::clEnqueueReadBufferRect, &Cl::clEnqueueReadImage, &Cl::clEnqueueMapBuffer,
                  &Cl::clEnqueueMapImage, &Cl::clEnqueueSVMMap, &Cl::clReleaseCommandQueue>(hooks);
  }
  if (orders().times()) {
    hook_other_costs(hooks, [] {
      collect_at_exit();
      collect();
    });
  }
  return hooks;
}

void leave_driver() noexcept {
  if (this_process == nullptr) return;
  collect();
  guarded([] {
    const auto lock = lock_tables();
    forget_times();
    forget_captures();
  });
}

}  // namespace lwstune::internal::inline capture
