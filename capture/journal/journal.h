// A list of records in shared memory, to which any process of a program may add without a lock.
//
// It outlives a crash of the program. It is System V memory, which needs no disk space and no
// descriptor, since programs close descriptors that they do not know.
#pragma once

#include <memory>
#include <optional>

#include "capture/journal/records.h"

namespace lwstune::internal::inline capture {

constexpr const char* kJournalVariable = "LWSTUNE_JOURNAL";
// Names the library that the stand-in passes calls to.
constexpr const char* kStandInVariable = "LWSTUNE_STAND_IN_FOR";
constexpr const char* kLayerName = "liblwstune_layer.so";

class Journal {
 public:
  enum class Kind : uint32_t {
    kUnfinished,
    kOrders,
    kProgram,
    kSite,
    kFacts,
    kCapture,
    kFault,
    kUnseenFunction
  };
  struct Record {
    Kind kind;
    std::string_view bytes;
    Tally* tally;  // of a site
  };
  struct Counters {
    std::atomic<uint64_t> processes;      // that loaded the library
    std::atomic<uint64_t> lost_launches;  // for want of room here
    std::atomic<uint64_t> command_buffers;
    std::atomic<uint64_t> native_kernels;
    std::atomic<uint64_t> data_bytes;
    std::atomic<uint64_t> builds;
    std::atomic<uint64_t> build_ns;
    std::atomic<uint64_t> transfer_bytes;
    Tally transfers;                  // each counts as a launch
    std::atomic<uint32_t> is_closed;  // the program has ended, though its children may not have
  };

  // Both give null on failure, with errno set.
  static std::unique_ptr<Journal> create();
  static std::unique_ptr<Journal> attach(const char* address);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // For attach().
  std::string address() const;
  Counters& counters() const;
  // Whether a process that loaded the library is still running.
  bool has_other_users() const;

  // Empty where there is no room.
  std::optional<Record> append(Kind kind, std::string_view bytes);
  // The record at `place`, which starts at 0 and is moved on. Empty at the end.
  std::optional<Record> next(uint64_t& place) const;

 private:
  struct Memory;
  struct Slot;
  Journal(int id, Memory* memory) : id_(id), memory_(memory) {}
  Slot& slot_at(uint64_t place) const;

  int id_;
  Memory* memory_;
};

}  // namespace lwstune::internal::inline capture
