/* How to build and launch a kernel of your own at some sizes, as a plain value for C and C++.
 * Database::select() and lwstune_select() fill it in. Its pointers live as long as the database. */
#ifndef LWSTUNE_KERNEL_LAUNCH_H_
#define LWSTUNE_KERNEL_LAUNCH_H_

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { LWSTUNE_MAX_STAGES = 16, LWSTUNE_MAX_COUNTS = 32, LWSTUNE_MAX_OPTIONS = 4095 };

typedef struct {
  const char* name;
  int64_t value;
} lwstune_value;

typedef struct {
  const char* kernel;
  uint32_t dimensions;
  size_t global[3]; /* padded already, where the case allows that */
  size_t local[3];  /* 0, 0, 0 for the kernel's required size, or else the driver's choice */
} lwstune_stage;

typedef struct {
  const char* variant;
  const char* const* sources;  /* to compile as one program; NULL ends them */
  const lwstune_value* params; /* the integers and flags; a NULL name ends them */
  size_t stage_count;          /* 0 after a miss */
  lwstune_stage stages[LWSTUNE_MAX_STAGES];
  /* In elements, of the named scratch, local and summed arguments. A NULL name ends them. */
  lwstune_value counts[LWSTUNE_MAX_COUNTS + 1];
  /* All but the folders of headers. Launches with the same variant and options share a program. */
  char options[LWSTUNE_MAX_OPTIONS + 1];
  const void* internal;
} lwstune_kernel_launch;

/* One of a launch's `params` or `counts`. */
static inline int64_t lwstune_value_of(const lwstune_value* values, const char* name,
                                       int64_t fallback) {
  for (; values->name != NULL; ++values) {
    if (strcmp(values->name, name) == 0) return values->value;
  }
  return fallback;
}
/* NOLINTEND(modernize-*) */

#ifdef __cplusplus
namespace lwstune {
using KernelLaunch = lwstune_kernel_launch;
}
#endif

#endif /* LWSTUNE_KERNEL_LAUNCH_H_ */
