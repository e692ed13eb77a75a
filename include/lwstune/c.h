/* Lookup and launch for C. lookup.h and launch.h say more of each call. */
#ifndef LWSTUNE_C_H_
#define LWSTUNE_C_H_

#include "lwstune/cl_handles.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef struct lwstune_db lwstune_db;

typedef enum {
  LWSTUNE_ERROR = -1,
  LWSTUNE_MISS = 0,
  LWSTUNE_EXACT = 1,
  LWSTUNE_STALE = 2
} lwstune_match;
/* NOLINTEND(modernize-use-using) */

/* Why this thread's last call failed. */
const char* lwstune_error(void);

/* Returns NULL on failure. Any thread may use the database. */
lwstune_db* lwstune_open(const char* path);
void lwstune_close(lwstune_db* db);

/* Writes the local size, which is 0, 0, 0 for the driver's own choice or a miss, and the build
 * options for the winner's parameters, such as "-DVEC=4". Either output may be NULL, and so may
 * `source_hash`. Options that do not fit are an error. */
lwstune_match lwstune_lookup(const lwstune_db* db, cl_device_id device, const char* config_id,
                             const char* source_hash, size_t lws[3], char* options,
                             size_t options_size);

/* One of the winner's parameters, or `fallback` where there is none. */
int64_t lwstune_param(const lwstune_db* db, cl_device_id device, const char* config_id,
                      const char* name, int64_t fallback);

/* Enqueues the kernel; on a miss, or with a NULL database, as the driver chooses. `event` may be
 * NULL. The global size is padded only if `bounds_checked` is not 0. */
lwstune_match lwstune_launch(const lwstune_db* db, cl_command_queue queue, cl_kernel kernel,
                             const char* config_id, cl_uint dimensions, const size_t* global,
                             int bounds_checked, cl_event* event);

#ifdef __cplusplus
}
#endif

#endif /* LWSTUNE_C_H_ */
