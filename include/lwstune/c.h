/* Lookup and launch for C. The C++ headers say more of each call. */
#ifndef LWSTUNE_C_H_
#define LWSTUNE_C_H_

#include "lwstune/cl_handles.h"
#include "lwstune/kernel_launch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */
typedef struct lwstune_db lwstune_db;
typedef struct lwstune_cache lwstune_cache;
typedef struct lwstune_kernel lwstune_kernel;

/* Give one of the first three, and leave the rest NULL. Each list ends with NULL. */
typedef struct {
  const char* text;
  const char* const* texts;
  const char* const* paths;
  const char* const* headers; /* a name, its text, the next name, and so on */
  const char* const* include; /* folders of other headers */
} lwstune_source;

/* Its kernels and pointers last until lwstune_release(), even if the cache is closed. */
typedef struct {
  cl_kernel kernels[LWSTUNE_MAX_STAGES];
  const char* borrowed_from; /* another device's name, or NULL */
  lwstune_kernel_launch launch;
  void* internal;
} lwstune_ready;

typedef enum {
  LWSTUNE_ERROR = -1,
  LWSTUNE_MISS = 0,
  LWSTUNE_EXACT = 1,
  LWSTUNE_STALE = 2,
  LWSTUNE_SELECTED = 3,
  LWSTUNE_BORROWED = 4
} lwstune_match;
/* NOLINTEND(modernize-use-using) */

/* Why this thread's last call failed. */
const char* lwstune_error(void);

/* Returns NULL on failure. Any thread may use the database. */
lwstune_db* lwstune_open(const char* path);
lwstune_db* lwstune_open_text(const char* text, size_t size);
void lwstune_close(lwstune_db* db);

/* The programs of one device. Any thread may use it, and `db` may be closed. `binaries` is a folder
 * to keep them in, or NULL, and `most_bytes` its size, or 0 for 256 MiB. Returns NULL on failure.
 */
lwstune_cache* lwstune_open_cache(const lwstune_db* db, cl_context context, cl_device_id device,
                                  const char* binaries, int64_t most_bytes);
void lwstune_close_cache(lwstune_cache* cache);

/* Fills in `ready` with built kernels and their launch. LWSTUNE_MISS means the suite's baseline.
 * After any result but LWSTUNE_ERROR, set all the arguments, run it, and release it. */
lwstune_match lwstune_get(lwstune_cache* cache, const char* name, const lwstune_value* sizes,
                          size_t size_count, const lwstune_source* source, lwstune_ready* ready);
/* These two return 0, or LWSTUNE_ERROR. `event` may be NULL. */
int lwstune_run(const lwstune_ready* ready, cl_command_queue queue, cl_event* event);
int lwstune_build_all(lwstune_cache* cache, const char* name, const lwstune_source* source);
void lwstune_release(lwstune_ready* ready);

/* Fills in `launch` for a kernel's tuned sizes, or any that it covers. `sizes` may be in any order,
 * and `source_hash` may be NULL. */
lwstune_match lwstune_select(const lwstune_db* db, cl_device_id device, const char* name,
                             const lwstune_value* sizes, size_t size_count, const char* source_hash,
                             lwstune_kernel_launch* launch);

/* Enqueues one of its stages. `event` may be NULL. Returns 0, or LWSTUNE_ERROR with nothing
 * enqueued. */
int lwstune_enqueue(const lwstune_kernel_launch* launch, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event);

/* Writes the local size, which is 0, 0, 0 for the driver's own choice or a miss, and the build
 * options for the winner's parameters, such as "-DVEC=4". For a case with names, floats or flags as
 * parameters, or with variants, stages or derived macros, they are lwstune_kernel_options(). Either
 * output may be NULL, and so may `source_hash`. Options that do not fit are an error. */
lwstune_match lwstune_lookup(const lwstune_db* db, cl_device_id device, const char* config_id,
                             const char* source_hash, size_t lws[3], char* options,
                             size_t options_size);

/* One of the winner's parameters, or `fallback` where there is none or it is a name or a float. A
 * flag is 0 or 1. */
int64_t lwstune_param(const lwstune_db* db, cl_device_id device, const char* config_id,
                      const char* name, int64_t fallback);

/* Enqueues the kernel as launch_tuned() does. On a miss it follows the suite's rules, or returns
 * LWSTUNE_ERROR with nothing enqueued. With a NULL database the driver chooses. `event` may be
 * NULL. The global size is padded only if `bounds_checked` is not 0. */
lwstune_match lwstune_launch(const lwstune_db* db, cl_command_queue queue, cl_kernel kernel,
                             const char* config_id, cl_uint dimensions, const size_t* global,
                             int bounds_checked, cl_event* event);

/* Writes the source hash of a case with these sources, `options` and `include` folders. Both lists
 * end with NULL, and `options` and `include` may be NULL. 64 bytes are enough. Returns 0, or
 * LWSTUNE_ERROR. */
int lwstune_source_hash(const char* const* paths, const char* options, const char* const* include,
                        char* hash, size_t hash_size);

/* Points `tuned` at the winner, which lives until the database is closed, or sets it to NULL. An
 * entry without a recipe, or for other source, is a miss. `source_hash` may be NULL. */
lwstune_match lwstune_find_kernel(const lwstune_db* db, cl_device_id device, const char* config_id,
                                  const char* source_hash, const lwstune_kernel** tuned);

/* Each gives NULL, or `fallback`, where `tuned` is NULL or has no such thing. */
const char* lwstune_kernel_variant(const lwstune_kernel* tuned);
const char* lwstune_kernel_source(const lwstune_kernel* tuned, size_t index);
const char* lwstune_kernel_options(const lwstune_kernel* tuned);
const char* lwstune_kernel_param(const lwstune_kernel* tuned, const char* name);
int64_t lwstune_kernel_count(const lwstune_kernel* tuned, const char* argument, int64_t fallback);

/* The name of a stage's kernel, or NULL past the last stage. Any output may be NULL. The local size
 * is 0, 0, 0 for the kernel's required size or the driver's choice. */
const char* lwstune_kernel_stage(const lwstune_kernel* tuned, size_t stage, cl_uint* dimensions,
                                 size_t global[3], size_t local[3]);

/* Enqueues a stage at its tuned sizes. `event` may be NULL. Returns 0, or LWSTUNE_ERROR with
 * nothing enqueued. */
int lwstune_launch_stage(const lwstune_kernel* tuned, size_t stage, cl_command_queue queue,
                         cl_kernel kernel, cl_event* event);

#ifdef __cplusplus
}
#endif

#endif /* LWSTUNE_C_H_ */
