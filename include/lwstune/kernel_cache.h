// A kernel of your own, built and ready to launch at any sizes, in one call.
#pragma once

#include <array>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lwstune/context.h"
#include "lwstune/lookup.h"

namespace lwstune {

namespace internal {
inline namespace runtime {
class FamilyBuild;
class KernelCacheState;
}  // namespace runtime
}  // namespace internal

// The case's `source`, as texts or as files, in the suite's order. With variants, give each of
// their sources once. Files are read at the first call.
struct Source {
  Source() = default;
  // NOLINTBEGIN(google-explicit-constructor): most sources are one text
  Source(std::string text) { texts.push_back(std::move(text)); }
  Source(const char* text) : Source(std::string(text != nullptr ? text : "")) {}
  // NOLINTEND(google-explicit-constructor)
  static Source from_files(std::vector<std::string> paths) {
    Source source;
    source.paths = std::move(paths);
    return source;
  }

  std::vector<std::string> texts;
  std::vector<std::string> paths;
  std::map<std::string, std::string> headers;  // each one's text, by the name that includes it
  std::vector<std::string> include;            // folders of other headers
};

// A size by its name, of any integer type.
struct Size : lwstune_value {
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer>>>
  Size(const char* size_name, Integer size)
      : lwstune_value{size_name, static_cast<int64_t>(size)} {}
};

// The argument for a pointer to local memory.
struct LocalMemory {
  size_t bytes;
};

// Its OpenCL kernels are its own until it is destroyed or filled in again, so each thread can set
// the arguments of one. They may have been used before, so set all.
class ReadyKernel {
 public:
  ReadyKernel() = default;
  ReadyKernel(ReadyKernel&& other) noexcept : ReadyKernel() { *this = std::move(other); }
  ReadyKernel& operator=(ReadyKernel&& other) noexcept;
  ~ReadyKernel() { clear(); }

  // kExact, kStale or kSelected for this device's own tuning, kNearest if it is borrowed from
  // another device, and kDefault for the suite's baseline.
  Match match() const { return match_; }
  // That other device's name, or else null.
  const char* borrowed_from() const { return borrowed_from_; }
  // The options, the stages' sizes, and the counts of scratch and local arguments.
  const KernelLaunch& launch() const { return launch_; }
  // Null past the last stage.
  cl_kernel kernel(size_t stage = 0) const {
    return stage < launch_.stage_count ? kernels_[stage] : nullptr;
  }

  // Each is a value of the kernel's own type, such as cl_int or cl_mem, or a LocalMemory.
  template <class... Arguments>
  Status set_arguments(const Arguments&... arguments) {
    return set_stage_arguments(0, arguments...);
  }
  template <class... Arguments>
  Status set_stage_arguments(size_t stage, const Arguments&... arguments) {
    return set_bytes(stage, {bytes_of(arguments)...});
  }

  // All its stages, which need an in-order queue if there are several. `event` is the last one's,
  // and the caller releases it.
  Status enqueue(cl_command_queue queue, cl_event* event = nullptr) const;

 private:
  friend class KernelCache;
  using Bytes = std::pair<const void*, size_t>;

  static Bytes bytes_of(const LocalMemory& memory) { return {nullptr, memory.bytes}; }
  template <class Value>
  static Bytes bytes_of(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>, "pass a cl_mem, not a wrapper of one");
    return {&value, sizeof value};  // NOLINT(bugprone-sizeof-expression): a handle is a pointer
  }
  Status set_bytes(size_t stage, std::initializer_list<Bytes> arguments);
  void clear();

  std::shared_ptr<internal::KernelCacheState> cache_;  // which the launch points into
  internal::FamilyBuild* build_ = nullptr;
  KernelLaunch launch_{};
  std::array<cl_kernel, LWSTUNE_MAX_STAGES> kernels_{};
  Match match_ = Match::kDefault;
  const char* borrowed_from_ = nullptr;
};

// Builds each program once. Copies share them, and any thread may use one.
class KernelCache {
 public:
  KernelCache(const Database& database, const ClContext& context);

  // The best launch that fits the device: its own winner or its selector's choice; for a device
  // that lacks this kernel, that of the most similar one; or else the suite's baseline. It fails,
  // and leaves `kernel` empty, if none is legal, or if the code is not that which was tuned.
  Status get(std::string_view name, std::initializer_list<Size> sizes, const Source& source,
             ReadyKernel& kernel) const {
    const std::vector<lwstune_value> values(sizes.begin(), sizes.end());
    return get(name, values.data(), values.size(), source, kernel);
  }
  Status get(std::string_view name, const lwstune_value* sizes, size_t size_count,
             const Source& source, ReadyKernel& kernel) const;

  // Builds now what get() needs at the tuned sizes and the covered ones. Where a size is compiled
  // in, that is only the tuned sizes' programs.
  Status build_all(std::string_view name, const Source& source) const;

 private:
  std::shared_ptr<internal::KernelCacheState> state_;
};

}  // namespace lwstune
