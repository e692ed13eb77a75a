#include "lwstune/c.h"
#include "runtime/launch/c_calls.h"
#include "runtime/launch/kernel_cache_state.h"

struct lwstune_cache {
  std::shared_ptr<lwstune::internal::KernelCacheState> state;
};

namespace lwstune::internal::inline runtime {
namespace {

// It keeps the cache's state alive.
using HeldBuild = std::shared_ptr<FamilyBuild>;

SourceView source_from_c(const lwstune_cache* cache, const char* name,
                         const lwstune_source* given) {
  if (cache == nullptr || name == nullptr || given == nullptr)
    reject("the cache, the name or the source is NULL");
  SourceView source{
      strings_in<std::string_view>(given->texts), strings_in<std::string_view>(given->paths),
      strings_in<std::string_view>(given->headers), strings_in<std::string_view>(given->include)};
  if (given->text != nullptr) source.texts.emplace(source.texts.begin(), given->text);
  return source;
}

}  // namespace
}  // namespace lwstune::internal::inline runtime

lwstune_cache* lwstune_open_cache(const lwstune_db* db, cl_context context, cl_device_id device,
                                  const char* binaries, int64_t most_bytes) {
  using namespace lwstune::internal;
  lwstune_cache* cache = nullptr;
  run_for_c([&] {
    if (db == nullptr) reject("the database is NULL");
    lwstune::ClContext programs;
    require(programs.open(context, device, binaries != nullptr ? binaries : "",
                          most_bytes != 0 ? most_bytes : lwstune::ClContext::kDefaultBinaryBytes));
    cache = new lwstune_cache{std::make_shared<KernelCacheState>(db->database, programs)};
  });
  return cache;
}

void lwstune_close_cache(lwstune_cache* cache) { delete cache; }

lwstune_match lwstune_get(lwstune_cache* cache, const char* name, const lwstune_value* sizes,
                          size_t size_count, const lwstune_source* source, lwstune_ready* ready) {
  using namespace lwstune::internal;
  lwstune_match match = LWSTUNE_ERROR;
  run_for_c([&] {
    if (ready == nullptr) reject("the output is NULL");
    ready->launch.stage_count = 0;
    ready->borrowed_from = nullptr;
    if (sizes == nullptr && size_count > 0) reject("the sizes are NULL");
    const SourceView own = source_from_c(cache, name, source);
    const ChosenLaunch chosen =
        cache->state->get(name, {sizes, size_count}, own, ready->launch, ready->kernels);
    ready->internal = new HeldBuild(cache->state, chosen.build);
    ready->borrowed_from = chosen.borrowed_from;
    match = c_match(chosen.match);
  });
  return match;
}

int lwstune_build_all(lwstune_cache* cache, const char* name, const lwstune_source* source) {
  using namespace lwstune::internal;
  const bool is_built = run_for_c([&] {
    const SourceView own = source_from_c(cache, name, source);
    cache->state->build_all(name, own);
  });
  return is_built ? 0 : LWSTUNE_ERROR;
}

int lwstune_run(const lwstune_ready* ready, cl_command_queue queue, cl_event* event) {
  using namespace lwstune::internal;
  const bool is_queued = run_for_c([&] {
    if (ready == nullptr) reject("the kernel is NULL");
    enqueue_stages(ready->launch, ready->kernels, queue, event);
  });
  return is_queued ? 0 : LWSTUNE_ERROR;
}

void lwstune_release(lwstune_ready* ready) {
  if (ready == nullptr || std::exchange(ready->launch.stage_count, 0) == 0) return;
  using lwstune::internal::HeldBuild;
  const std::unique_ptr<HeldBuild> build(static_cast<HeldBuild*>(ready->internal));
  (*build)->give_back(ready->kernels);
}
