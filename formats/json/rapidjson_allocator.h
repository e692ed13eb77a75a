#pragma once

#include <rapidjson/allocators.h>

#include <cstddef>
#include <new>

namespace lwstune::internal::inline formats {

// Fails as `new` does. RapidJSON's own returns null, which its parser then writes through.
class CheckedAllocator : public rapidjson::CrtAllocator {
 public:
  void* Malloc(size_t size) { return checked(CrtAllocator::Malloc(size), size); }
  void* Realloc(void* block, size_t old_size, size_t size) {
    return checked(CrtAllocator::Realloc(block, old_size, size), size);
  }

 private:
  static void* checked(void* block, size_t size) {
    if (block != nullptr || size == 0) return block;
    if (const std::new_handler handler = std::get_new_handler()) handler();
    throw std::bad_alloc();
  }
};

}  // namespace lwstune::internal::inline formats
