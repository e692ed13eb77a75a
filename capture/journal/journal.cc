#include "capture/journal/journal.h"

#include <sys/shm.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace lwstune::internal::inline capture {
namespace {

// Only the pages that are written take memory.
constexpr uint64_t kJournalBytes = uint64_t{128} << 20;
// Changes with the layout of any record, so that a library of another release stays out.
constexpr uint64_t kJournalFormat = 0x6c77'7374'0000'0003;

void* attach_segment(int id) {
  void* memory = shmat(id, nullptr, 0);
  return reinterpret_cast<intptr_t>(memory) == -1 ? nullptr : memory;
}

}  // namespace

struct Journal::Memory {
  uint64_t format;
  uint64_t token;             // a segment's id may be used again
  std::atomic<uint64_t> end;  // no record after this place is known to be taken
  Counters counters;
  alignas(8) std::array<char, kJournalBytes> records;
};

// A writer takes a slot by setting its size, so one that is killed leaves a gap of known length.
struct Journal::Slot {
  std::atomic<uint32_t> size;
  std::atomic<Kind> kind;

  static uint64_t room(uint64_t size) { return sizeof(Slot) + (size + 7) / 8 * 8; }
  static bool fits(uint64_t place, uint64_t size) {
    return place + room(size) + sizeof(Slot) <= kJournalBytes;
  }
  char* contents() { return reinterpret_cast<char*>(this + 1); }
  Record record(Kind as, uint64_t bytes) {
    if (as != Kind::kSite) return {as, {contents(), bytes}, nullptr};
    if (bytes < sizeof(Tally)) return {Kind::kUnfinished, {}, nullptr};
    return {as,
            {contents() + sizeof(Tally), bytes - sizeof(Tally)},
            reinterpret_cast<Tally*>(contents())};
  }
};

std::unique_ptr<Journal> Journal::create() {
  const int id = shmget(IPC_PRIVATE, sizeof(Memory), IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) return nullptr;
  auto* memory = static_cast<Memory*>(attach_segment(id));
  const int reason = errno;
  // Linux frees it with its last user, and lets others attach until then.
  shmctl(id, IPC_RMID, nullptr);
  errno = reason;
  if (memory == nullptr) return nullptr;
  memory->format = kJournalFormat;
  memory->token = static_cast<uint64_t>(std::time(nullptr)) << 24 ^ getpid();
  return std::unique_ptr<Journal>(new Journal(id, memory));
}

std::unique_ptr<Journal> Journal::attach(const char* address) {
  char* rest = nullptr;
  const auto id = static_cast<int>(std::strtol(address, &rest, 16));
  const uint64_t token = std::strtoull(rest, nullptr, 16);
  if (shmid_ds about{}; shmctl(id, IPC_STAT, &about) != 0 || about.shm_segsz != sizeof(Memory))
    return nullptr;
  auto* memory = static_cast<Memory*>(attach_segment(id));
  if (memory == nullptr) return nullptr;
  std::unique_ptr<Journal> journal(new Journal(id, memory));
  if (memory->format != kJournalFormat || memory->token != token) return nullptr;
  return journal;
}

Journal::~Journal() { shmdt(memory_); }

std::string Journal::address() const {
  return hexadecimal(id_) + " " + hexadecimal(memory_->token);
}

bool Journal::has_other_users() const {
  shmid_ds about{};
  return shmctl(id_, IPC_STAT, &about) == 0 && about.shm_nattch > 1;
}

Journal::Counters& Journal::counters() const { return memory_->counters; }

Journal::Slot& Journal::slot_at(uint64_t place) const {
  return *reinterpret_cast<Slot*>(&memory_->records[place]);
}

std::optional<Journal::Record> Journal::append(Kind kind, std::string_view bytes) {
  const uint64_t before = kind == Kind::kSite ? sizeof(Tally) : 0;
  const uint64_t size = before + bytes.size();
  for (uint64_t place = memory_->end; size > 0 && Slot::fits(place, size);) {
    Slot& slot = slot_at(place);
    if (uint32_t taken = 0; !slot.size.compare_exchange_strong(taken, size)) {
      place += Slot::room(taken);
      continue;
    }
    memory_->end = place;
    std::memcpy(slot.contents() + before, bytes.data(), bytes.size());
    slot.kind = kind;
    return slot.record(kind, size);
  }
  return std::nullopt;
}

std::optional<Journal::Record> Journal::next(uint64_t& place) const {
  Slot& slot = slot_at(place);
  const uint32_t size = slot.size;
  if (size == 0 || !Slot::fits(place, size)) return std::nullopt;
  place += Slot::room(size);
  return slot.record(slot.kind, size);
}

}  // namespace lwstune::internal::inline capture
