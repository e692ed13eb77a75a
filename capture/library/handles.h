// The program's live handles of one kind, and what is known of each. Drivers give a released
// handle's address to the next object, so references are counted as the program counts them.
#pragma once

#include <optional>
#include <unordered_map>

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

template <class Value>
class Handles {
 public:
  void add(const void* handle, Value value) {
    const auto lock = lock_tables();
    entries_.insert_or_assign(handle, Entry{std::move(value), 1});
  }
  void retain(const void* handle) {
    const auto lock = lock_tables();
    if (const auto entry = entries_.find(handle); entry != entries_.end())
      ++entry->second.references;
  }
  // Before the driver's release, after which another thread may be given the address.
  void release(const void* handle) {
    const auto lock = lock_tables();
    const auto entry = entries_.find(handle);
    if (entry != entries_.end() && --entry->second.references == 0) entries_.erase(entry);
  }
  std::optional<Value> copy_of(const void* handle) {
    const auto lock = lock_tables();
    const Value* value = find(handle);
    return value == nullptr ? std::nullopt : std::optional(*value);
  }
  // The caller holds the lock.
  Value* find(const void* handle) {
    const auto entry = entries_.find(handle);
    return entry == entries_.end() ? nullptr : &entry->second.value;
  }

 private:
  struct Entry {
    Value value;
    uint64_t references;
  };
  std::unordered_map<const void*, Entry> entries_;
};

// Hooks the two functions that retain and release what `Table` holds.
template <class Table, auto kRetain, auto kRelease>
void count_references(cl_icd_dispatch& hooks) {
  replace(hooks.*kRetain, [](auto handle) {
    const cl_int code = (driver().*kRetain)(handle);
    if (code == CL_SUCCESS) guarded([&] { table<Table>().retain(handle); });
    return code;
  });
  replace(hooks.*kRelease, [](auto handle) {
    guarded([&] { table<Table>().release(handle); });
    return (driver().*kRelease)(handle);
  });
}

}  // namespace lwstune::internal::inline capture
