// This process's link to lwstune and to the driver.
//
// Two rules hold for the whole library. A failure of ours never reaches the program: all work is
// done inside guarded(). And the lock is never held during a call to the driver, which may call the
// program back, or during I/O.
#pragma once

#include <mutex>
#include <stdexcept>

#include "capture/journal/archive.h"
#include "capture/journal/journal.h"
#include "capture/library/dispatch.h"

namespace lwstune::internal::inline capture {

struct Process {
  cl_icd_dispatch driver;
  std::unique_ptr<Journal> journal;
  Orders orders;
  std::mutex mutex{};
  std::atomic<bool> has_failed = false;
};

// Set before any hook runs. It and the tables below it are never destroyed, since threads and exit
// handlers may still call OpenCL.
inline Process* this_process = nullptr;

inline const cl_icd_dispatch& driver() { return this_process->driver; }
inline const Orders& orders() { return this_process->orders; }
inline Journal& journal() { return *this_process->journal; }
inline std::unique_lock<std::mutex> lock_tables() { return std::unique_lock(this_process->mutex); }

template <class Table>
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

// After one failure the tables cannot be trusted, so from then on every call passes through.
template <class Action>
void guarded(const Action& action) noexcept {
  if (this_process->has_failed.load(std::memory_order_relaxed)) return;
  try {
    action();
  } catch (const std::exception& error) {
    this_process->has_failed = true;
    journal().append(Journal::Kind::kFault, error.what());
  }
}

// A function that the driver lacks stays missing.
template <class Function>
void replace(Function& entry, std::type_identity_t<Function> hook) {
  if (entry != nullptr) entry = hook;
}

// Calls one of the clGet...Info functions. A failure gives 0, or an empty string.
template <class Value, class Function, class... Args>
Value ask(Function function, Args... args) {
  Value value{};
  if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    if (function(args..., 0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
    value.resize(size);
    if (function(args..., size, value.data(), nullptr) != CL_SUCCESS) return {};
    value.resize(std::char_traits<char>::length(value.c_str()));
    return value;
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    return function(args..., sizeof(Value), &value, nullptr) == CL_SUCCESS ? value : Value{};
  }
}

// The arguments of clEnqueueNDRangeKernel.
struct Enqueue {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint axes;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
  cl_uint wait_count;
  const cl_event* wait_list;
  cl_event* event;

  cl_int send() const {
    return driver().clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, wait_count,
                                           wait_list, event);
  }
};

}  // namespace lwstune::internal::inline capture
