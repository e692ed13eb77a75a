#include "kernels/cpu/threads.h"

#include <pthreadpool.h>

namespace lwstune::internal {

// Where the pool cannot be made it is null, and pthreadpool runs tasks on the calling thread.
Threads::Threads(int count) : pool_(pthreadpool_create(count)) {}

Threads::~Threads() { pthreadpool_destroy(pool_); }

void Threads::run(void (*task)(void*, size_t), void* context, size_t times) const {
  pthreadpool_parallelize_1d(pool_, task, context, times, 0);
}

}  // namespace lwstune::internal
