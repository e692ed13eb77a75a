#include "lwstune/c.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "lwstune/launch.h"
#include "runtime/launch/c_calls.h"
#include "runtime/launch/queue_device.h"
#include "spec/values/param_values.h"

namespace {

using lwstune::Answer;
using lwstune::TunedKernel;
using lwstune::internal::reject;
using lwstune::internal::require;
using lwstune::internal::strings_in;

template <class Action>
lwstune_match guarded(Action action) {
  Answer answer;
  if (!lwstune::internal::run_for_c([&] { answer = action(); })) return LWSTUNE_ERROR;
  return answer ? lwstune::internal::c_match(answer.match) : LWSTUNE_MISS;
}

template <class Load>
lwstune_db* opened(Load load) {
  lwstune_db* db = nullptr;
  lwstune::internal::run_for_c([&] {
    lwstune::Database database;
    require(load(database));
    db = new lwstune_db{database};
  });
  return db;
}

const lwstune::Database& database_of(const lwstune_db* db) {
  static const lwstune::Database empty;
  return db != nullptr ? db->database : empty;
}

void copy_text(const std::string& text, char* to, size_t size, const char* subject) {
  if (text.size() >= size) reject("{} {} bytes", subject, text.size() + 1);
  std::memcpy(to, text.c_str(), text.size() + 1);
}

const TunedKernel& unwrapped(const lwstune_kernel* tuned) {
  return *reinterpret_cast<const TunedKernel*>(tuned);
}

}  // namespace

const char* lwstune_error() { return lwstune::internal::last_c_error.c_str(); }

lwstune_db* lwstune_open(const char* path) {
  return opened([&](lwstune::Database& database) {
    if (path == nullptr) reject("the path is NULL");
    return database.load(path);
  });
}

lwstune_db* lwstune_open_text(const char* text, size_t size) {
  return opened([&](lwstune::Database& database) {
    if (text == nullptr) reject("the text is NULL");
    return database.load_text({text, size});
  });
}

void lwstune_close(lwstune_db* db) { delete db; }

lwstune_match lwstune_select(const lwstune_db* db, cl_device_id device, const char* name,
                             const lwstune_value* sizes, size_t size_count, const char* source_hash,
                             lwstune_kernel_launch* launch) {
  if (launch != nullptr) launch->stage_count = 0;
  return guarded([&] {
    if (name == nullptr || launch == nullptr || (sizes == nullptr && size_count > 0) ||
        std::any_of(sizes, sizes + size_count, [](auto& size) { return size.name == nullptr; }))
      reject("a name, the sizes or the output is NULL");
    return database_of(db).select(lwstune::internal::described(device).id, name, sizes, size_count,
                                  *launch, source_hash != nullptr ? source_hash : "");
  });
}

int lwstune_enqueue(const lwstune_kernel_launch* launch, size_t stage, cl_command_queue queue,
                    cl_kernel kernel, cl_event* event) {
  return guarded([&] {
    if (launch == nullptr) reject("the launch is NULL");
    require(lwstune::launch_stage(*launch, stage, queue, kernel, event));
    return Answer{};
  });
}

lwstune_match lwstune_lookup(const lwstune_db* db, cl_device_id device, const char* config_id,
                             const char* source_hash, size_t lws[3], char* options,
                             size_t options_size) {
  return guarded([&] {
    if (config_id == nullptr) reject("the config_id is NULL");
    const Answer answer = database_of(db).find(lwstune::internal::described(device).id, config_id,
                                               source_hash != nullptr ? source_hash : "");
    const lwstune::LaunchConfig config = answer ? *answer.config : lwstune::LaunchConfig{};
    if (lws != nullptr) std::ranges::copy(config.lws.value_or(lwstune::LocalSize{}), lws);
    if (options != nullptr)
      copy_text(lwstune::build_options(config), options, options_size, "the options need");
    return answer;
  });
}

int64_t lwstune_param(const lwstune_db* db, cl_device_id device, const char* config_id,
                      const char* name, int64_t fallback) {
  int64_t value = fallback;
  guarded([&] {
    if (config_id == nullptr || name == nullptr) reject("the config_id or the name is NULL");
    const Answer answer = database_of(db).find(lwstune::internal::described(device).id, config_id);
    if (const auto found =
            answer ? lwstune::internal::param_of(*answer.config, name) : std::nullopt) {
      if (const auto* number = std::get_if<int64_t>(&*found)) value = *number;
      if (const auto* flag = std::get_if<bool>(&*found)) value = *flag ? 1 : 0;
    }
    return answer;
  });
  return value;
}

lwstune_match lwstune_launch(const lwstune_db* db, cl_command_queue queue, cl_kernel kernel,
                             const char* config_id, cl_uint dimensions, const size_t* global,
                             int bounds_checked, cl_event* event) {
  return guarded([&] {
    if (config_id == nullptr || global == nullptr)
      reject("the config_id or the global size is NULL");
    if (dimensions > 3) reject("there are at most 3 dimensions");
    Answer answer;
    require(lwstune::launch_tuned(database_of(db), queue, kernel, config_id,
                                  {global, global + dimensions},
                                  {bounds_checked != 0, event, &answer}));
    return answer;
  });
}

int lwstune_source_hash(const char* const* paths, const char* options, const char* const* include,
                        char* hash, size_t hash_size) {
  return guarded([&] {
    if (hash == nullptr) reject("the hash is NULL");
    std::string text;
    require(lwstune::kernel_sources_hash(strings_in(paths), options != nullptr ? options : "",
                                         strings_in(include), text));
    copy_text(text, hash, hash_size, "the hash needs");
    return Answer{};
  });
}

lwstune_match lwstune_find_kernel(const lwstune_db* db, cl_device_id device, const char* config_id,
                                  const char* source_hash, const lwstune_kernel** tuned) {
  if (tuned != nullptr) *tuned = nullptr;
  return guarded([&] {
    if (config_id == nullptr || tuned == nullptr) reject("the config_id or the output is NULL");
    Answer answer;
    const TunedKernel* found =
        database_of(db).find_kernel(lwstune::internal::described(device).id, config_id,
                                    source_hash != nullptr ? source_hash : "", &answer);
    *tuned = reinterpret_cast<const lwstune_kernel*>(found);
    return found != nullptr ? answer : Answer{};
  });
}

const char* lwstune_kernel_variant(const lwstune_kernel* tuned) {
  return tuned != nullptr ? unwrapped(tuned).variant().c_str() : nullptr;
}

const char* lwstune_kernel_source(const lwstune_kernel* tuned, size_t index) {
  if (tuned == nullptr || index >= unwrapped(tuned).sources().size()) return nullptr;
  return unwrapped(tuned).sources()[index].c_str();
}

const char* lwstune_kernel_options(const lwstune_kernel* tuned) {
  return tuned != nullptr ? unwrapped(tuned).build_options().c_str() : nullptr;
}

const char* lwstune_kernel_param(const lwstune_kernel* tuned, const char* name) {
  if (tuned == nullptr || name == nullptr) return nullptr;
  for (const auto& [known, text] : unwrapped(tuned).params()) {
    if (known == name) return text.c_str();
  }
  return nullptr;
}

int64_t lwstune_kernel_count(const lwstune_kernel* tuned, const char* argument, int64_t fallback) {
  if (tuned == nullptr || argument == nullptr) return fallback;
  for (const auto& [known, count] : unwrapped(tuned).counts()) {
    if (known == argument) return count;
  }
  return fallback;
}

const char* lwstune_kernel_stage(const lwstune_kernel* tuned, size_t stage, cl_uint* dimensions,
                                 size_t global[3], size_t local[3]) {
  if (tuned == nullptr || stage >= unwrapped(tuned).stage_count()) return nullptr;
  const TunedKernel& kernel = unwrapped(tuned);
  if (dimensions != nullptr) *dimensions = static_cast<cl_uint>(kernel.global_size(stage).size());
  if (global != nullptr) {
    std::fill_n(global, 3, 1);
    std::ranges::copy(kernel.global_size(stage), global);
  }
  if (local != nullptr)
    std::ranges::copy(kernel.local_size(stage).value_or(lwstune::LocalSize{}), local);
  return kernel.kernel_name(stage).c_str();
}

int lwstune_launch_stage(const lwstune_kernel* tuned, size_t stage, cl_command_queue queue,
                         cl_kernel kernel, cl_event* event) {
  return guarded([&] {
    if (tuned == nullptr) reject("there is no tuned kernel: the lookup missed");
    require(lwstune::launch_stage(unwrapped(tuned), stage, queue, kernel, event));
    return Answer{};
  });
}
