// Reads a tuning database and answers questions about it. It needs no OpenCL and no kernels.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lwstune/kernel_launch.h"
#include "lwstune/launch_config.h"
#include "lwstune/status.h"
#include "lwstune/tuned_kernel.h"

namespace lwstune {

namespace internal {
inline namespace runtime {
struct LookupAccess;
struct LookupTables;
}  // namespace runtime
}  // namespace internal

enum class Match {
  kExact,     // tuned for this case, device, driver and source
  kStale,     // tuned for this case and device, but the driver or the source has changed since
  kNearest,   // borrowed from a similar case or, by a KernelCache, from a similar device
  kDefault,   // a miss
  kSelected,  // a size that was not tuned, but that the kernel's selector covers
};

// What it points to lives as long as the Database, or a copy of it, holds the same load.
struct Answer {
  Match match = Match::kDefault;
  const LaunchConfig* config = nullptr;  // null for a miss
  std::string_view config_id{};          // of the entry that answered; a selector gives its name
  bool driver_changed = false;
  bool source_changed = false;
  // False where no hash was given, and then an exact answer says nothing of the source.
  bool source_checked = false;
  bool case_changed =
      false;  // the rest of its case; only the program, which has the suite, can tell

  explicit operator bool() const { return config != nullptr; }
};

// For example "exact" or "stale (driver changed)".
std::string to_string(const Answer& answer);

struct LookupCounts {
  uint64_t exact = 0;
  uint64_t stale = 0;
  uint64_t nearest = 0;
  uint64_t misses = 0;
  uint64_t selected = 0;
};

// Empty until loaded. Any number of threads may call the const functions. Copies share the entries
// and the counts.
class Database {
 public:
  Database();

  // A failure leaves the database as it was. Entries that are not well-formed are passed over.
  // Of a file that was pruned for shipping, each device's part is read at its first lookup.
  Status load(const std::string& path);
  // The same for a file's contents, which it copies.
  Status load_text(std::string_view text);

  // For a kernel of your own, at tuned sizes or any that it covers: select(id, "gemm", {{"M", m},
  // {"N", n}, {"K", k}}, launch). It allocates nothing. Where the source has changed, it misses.
  Answer select(const DeviceId& device, std::string_view name,
                std::initializer_list<lwstune_value> sizes, KernelLaunch& launch,
                std::string_view source_hash = {}) const {
    return select(device, name, sizes.begin(), sizes.size(), launch, source_hash);
  }
  Answer select(const DeviceId& device, std::string_view name, const lwstune_value* sizes,
                size_t size_count, KernelLaunch& launch, std::string_view source_hash = {}) const;

  // An exact, stale or selected answer, or a miss. Allocates nothing. An empty `source_hash`
  // matches any. A selected launch whose local size or derived macros follow the sizes needs
  // select(). The caller checks that the answer is legal for its kernel. On a CPU with big and
  // little cores, the answer is for those that the calling thread is pinned to.
  Answer find(const DeviceId& device, std::string_view config_id,
              std::string_view source_hash = {}) const;

  // The same for a tuned size of your own kernel, with what is needed to build and launch the
  // winner. Null on a miss, for an entry without a recipe, and where the source has changed, since
  // the sizes may then be wrong. `answer` gets what find() gives.
  const TunedKernel* find_kernel(const DeviceId& device, std::string_view config_id,
                                 std::string_view source_hash = {}, Answer* answer = nullptr) const;

  // The best answer that `usable` accepts: exact, stale, selected, nearest or a miss. A kernel of
  // your own borrows only if it has no selector, and only a winner that its suite allows there.
  Answer find_usable(const DeviceId& device, std::string_view config_id,
                     std::string_view source_hash,
                     const std::function<bool(const LaunchConfig&)>& usable) const;
  // The same, but another case's winner must first pass `worth_borrowing`.
  Answer find_usable(const DeviceId& device, std::string_view config_id,
                     std::string_view source_hash,
                     const std::function<bool(const LaunchConfig&)>& usable,
                     const std::function<bool(const LaunchConfig&)>& worth_borrowing) const;

  LookupCounts counts() const;

 private:
  friend struct internal::LookupAccess;
  std::shared_ptr<const internal::LookupTables> tables_;
};

// The config_id of a kernel of your own, as a suite forms it: "saxpy_N=65536".
std::string kernel_config_id(const std::string& name, const Params& sizes);

// The source_hash of such a kernel, as a suite forms it: of the file, the files that it includes
// and the case's `options`. `include` is the case's, as paths that the application can open.
Status kernel_source_hash(const std::string& path, const std::string& options,
                          const std::vector<std::string>& include, std::string& hash);
// The same for a list of sources. For a case with variants, list each of their sources once, in the
// order in which the suite first names them.
Status kernel_sources_hash(const std::vector<std::string>& paths, const std::string& options,
                           const std::vector<std::string>& include, std::string& hash);

// "-DTILE=16 -DT=float4": what a kernel of your own must be built with to use `config`. For one
// kernel with only integer parameters, add the case's sizes and `options` yourself.
std::string build_options(const LaunchConfig& config);

}  // namespace lwstune
