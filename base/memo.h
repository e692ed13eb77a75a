#pragma once

#include <map>
#include <mutex>

namespace lwstune::internal::inline base {

// Keeps what has been worked out, at one address for as long as it lives. Thread-safe. The work is
// done outside the lock, so two threads may both do it, and then one result is dropped.
template <class Key, class Value>
class Memo {
 public:
  Value& get(const auto& key, const auto& work_out) {
    std::unique_lock lock(mutex_);
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    lock.unlock();
    Value value = work_out();
    lock.lock();
    return values_.try_emplace(Key(key), std::move(value)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Value, std::less<>> values_;
};

}  // namespace lwstune::internal::inline base
