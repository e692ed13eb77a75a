#include "capture/library/other_costs.h"

#include <chrono>
#include <tuple>

#include "capture/library/timer.h"

namespace lwstune::internal::inline capture {
namespace {

// Smaller transfers are sampled, as short launches are.
constexpr uint64_t kBytesAlwaysTimed = 65536;

cl_icd_dispatch inner_hooks;
void (*collect_transfers)() = nullptr;

uint64_t host_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <auto kFunction>
void time_builds(cl_icd_dispatch& hooks) {
  replace(hooks.*kFunction, [](auto... args) {
    const uint64_t start = host_ns();
    const auto result = (inner_hooks.*kFunction)(args...);
    ++journal().counters().builds;
    journal().counters().build_ns += host_ns() - start;
    return result;
  });
}

// These give a transfer's bytes, from the arguments at the places that they name.
template <size_t kSize>
struct Plain {
  static uint64_t bytes(const auto& args) { return std::get<kSize>(args); }
};

template <size_t kRegion>
struct Box {
  static uint64_t bytes(const auto& args) {
    const size_t* region = std::get<kRegion>(args);
    return region == nullptr ? 0 : region[0] * region[1] * region[2];
  }
};

template <size_t kImage, size_t kRegion>
struct Pixels {
  static uint64_t bytes(const auto& args) {
    return Box<kRegion>::bytes(args) *
           ask<size_t>(driver().clGetImageInfo, std::get<kImage>(args), CL_IMAGE_ELEMENT_SIZE);
  }
};

// Its bytes were counted when it was mapped.
struct Unmapped {
  static uint64_t bytes(const auto& /*args*/) { return 0; }
};

bool has_succeeded(cl_int code) { return code == CL_SUCCESS; }
bool has_succeeded(const void* mapped) { return mapped != nullptr; }

template <auto kFunction, class Size>
void time_transfers(cl_icd_dispatch& hooks) {
  replace(hooks.*kFunction, [](auto... given) {
    std::tuple args(given...);
    Tally& tally = journal().counters().transfers;
    uint64_t bytes = 0;
    uint64_t weight = 0;
    guarded([&] {
      bytes = Size::bytes(args);
      weight = bytes == 0 || bytes >= kBytesAlwaysTimed ? 1 : timing_weight(tally);
    });
    cl_event own_event = nullptr;
    cl_event*& event = std::get<cl_event*>(args);
    if (weight > 0 && event == nullptr) event = &own_event;
    const auto result = std::apply(inner_hooks.*kFunction, args);
    if (!has_succeeded(result)) return result;
    ++tally.launches;
    journal().counters().transfer_bytes += bytes;
    if (weight == 0) return result;
    guarded([&] {
      if (event == &own_event || driver().clRetainEvent(*event) == CL_SUCCESS)
        time_when_ended(std::get<0>(args), *event, tally, weight);
    });
    collect_transfers();
    return result;
  });
}

// A buffer that is made from the host's data has no event.
cl_mem create_timed_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void* data,
                           cl_int* code) {
  const uint64_t start = host_ns();
  cl_mem buffer = inner_hooks.clCreateBuffer(context, flags, bytes, data, code);
  if (buffer == nullptr || (flags & CL_MEM_COPY_HOST_PTR) == 0) return buffer;
  Journal::Counters& counters = journal().counters();
  ++counters.transfers.launches;
  ++counters.transfers.weight;
  counters.transfers.weighted_ns += host_ns() - start;
  counters.transfer_bytes += bytes;
  return buffer;
}

}  // namespace

void hook_other_costs(cl_icd_dispatch& hooks, void (*collect)()) {
  using Cl = cl_icd_dispatch;
  // A second loader's table has the same hooks.
  if (collect_transfers == nullptr) inner_hooks = hooks;
  collect_transfers = collect;
  time_builds<&Cl::clBuildProgram>(hooks);
  time_builds<&Cl::clCompileProgram>(hooks);
  time_builds<&Cl::clLinkProgram>(hooks);
  time_transfers<&Cl::clEnqueueReadBuffer, Plain<4>>(hooks);
  time_transfers<&Cl::clEnqueueWriteBuffer, Plain<4>>(hooks);
  time_transfers<&Cl::clEnqueueCopyBuffer, Plain<5>>(hooks);
  time_transfers<&Cl::clEnqueueMapBuffer, Plain<5>>(hooks);
  time_transfers<&Cl::clEnqueueSVMMemcpy, Plain<4>>(hooks);
  time_transfers<&Cl::clEnqueueSVMMap, Plain<4>>(hooks);
  time_transfers<&Cl::clEnqueueReadBufferRect, Box<5>>(hooks);
  time_transfers<&Cl::clEnqueueWriteBufferRect, Box<5>>(hooks);
  time_transfers<&Cl::clEnqueueCopyBufferRect, Box<5>>(hooks);
  time_transfers<&Cl::clEnqueueReadImage, Pixels<1, 4>>(hooks);
  time_transfers<&Cl::clEnqueueWriteImage, Pixels<1, 4>>(hooks);
  time_transfers<&Cl::clEnqueueCopyImage, Pixels<1, 5>>(hooks);
  time_transfers<&Cl::clEnqueueCopyImageToBuffer, Pixels<1, 4>>(hooks);
  time_transfers<&Cl::clEnqueueCopyBufferToImage, Pixels<2, 5>>(hooks);
  time_transfers<&Cl::clEnqueueMapImage, Pixels<1, 5>>(hooks);
  time_transfers<&Cl::clEnqueueUnmapMemObject, Unmapped>(hooks);
  time_transfers<&Cl::clEnqueueSVMUnmap, Unmapped>(hooks);
  replace(hooks.clCreateBuffer, create_timed_buffer);
}

}  // namespace lwstune::internal::inline capture
