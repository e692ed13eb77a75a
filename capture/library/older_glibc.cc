// The static C++ library refers to this for std::random_device, which nothing here uses. Left to
// the C library it would need glibc 2.36, and many boards have Ubuntu 22.04, with 2.35.
#include <cstdint>
#include <cstdlib>

extern "C" uint32_t arc4random() noexcept { std::abort(); }
