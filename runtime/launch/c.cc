#include "lwstune/c.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "lwstune/launch.h"
#include "runtime/launch/queue_device.h"

struct lwstune_db {
  lwstune::Database database;
};

namespace {

using lwstune::Answer;
using lwstune::internal::reject;
using lwstune::internal::require;

thread_local std::string last_error;

template <class Action>
lwstune_match guarded(Action action) {
  Answer answer;
  const lwstune::Status status = lwstune::internal::to_status([&] { answer = action(); });
  last_error = status.message();
  if (!status.ok()) return LWSTUNE_ERROR;
  if (!answer) return LWSTUNE_MISS;
  return answer.match == lwstune::Match::kExact ? LWSTUNE_EXACT : LWSTUNE_STALE;
}

const lwstune::Database& database_of(const lwstune_db* db) {
  static const lwstune::Database empty;
  return db != nullptr ? db->database : empty;
}

}  // namespace

const char* lwstune_error() { return last_error.c_str(); }

lwstune_db* lwstune_open(const char* path) {
  std::unique_ptr<lwstune_db> db;
  const lwstune_match result = guarded([&] {
    if (path == nullptr) reject("the path is NULL");
    db = std::make_unique<lwstune_db>();
    require(db->database.load(path));
    return Answer{};
  });
  return result == LWSTUNE_ERROR ? nullptr : db.release();
}

void lwstune_close(lwstune_db* db) { delete db; }

lwstune_match lwstune_lookup(const lwstune_db* db, cl_device_id device, const char* config_id,
                             const char* source_hash, size_t lws[3], char* options,
                             size_t options_size) {
  return guarded([&] {
    if (config_id == nullptr) reject("the config_id is NULL");
    const Answer answer = database_of(db).find(lwstune::internal::described(device).id, config_id,
                                               source_hash != nullptr ? source_hash : "");
    const lwstune::LaunchConfig config = answer ? *answer.config : lwstune::LaunchConfig{};
    if (lws != nullptr) std::ranges::copy(config.lws.value_or(lwstune::LocalSize{}), lws);
    if (options != nullptr) {
      const std::string text = lwstune::build_options(config);
      if (text.size() >= options_size) reject("the options need {} bytes", text.size() + 1);
      std::memcpy(options, text.c_str(), text.size() + 1);
    }
    return answer;
  });
}

int64_t lwstune_param(const lwstune_db* db, cl_device_id device, const char* config_id,
                      const char* name, int64_t fallback) {
  int64_t value = fallback;
  guarded([&] {
    if (config_id == nullptr || name == nullptr) reject("the config_id or the name is NULL");
    const Answer answer = database_of(db).find(lwstune::internal::described(device).id, config_id);
    if (answer && answer.config->params.contains(name)) value = answer.config->params.at(name);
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
