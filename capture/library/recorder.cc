#include "capture/library/recorder.h"

#include <bit>
#include <unordered_set>

#include "capture/library/questions.h"

namespace lwstune::internal::inline capture {
namespace {

// The first launches may be a warm-up on zeros. After these, only each power of two is tried.
constexpr uint64_t kLaunchesAllTried = 4;

struct RecorderTables {
  std::vector<Snapshot*> unfinished;
  // Commands may be waiting for these, which only the program can set.
  std::unordered_set<cl_event> open_user_events;
};

bool has_open_user_events() {
  const auto lock = lock_tables();
  return !table<RecorderTables>().open_user_events.empty();
}

bool is_wanted(Tally& tally) {
  return (orders().asks_first == 0 || wait_for_yes(tally.is_wanted)) &&
         journal().counters().is_closed == 0;
}

void store_or_keep(Snapshot* snapshot) {
  if (snapshot->is_ready()) return std::unique_ptr<Snapshot>(snapshot)->store();
  const auto lock = lock_tables();
  table<RecorderTables>().unfinished.push_back(snapshot);
}

cl_event create_user_event(cl_context context, cl_int* code) {
  cl_event event = driver().clCreateUserEvent(context, code);
  guarded([&] {
    const auto lock = lock_tables();
    if (event != nullptr) table<RecorderTables>().open_user_events.insert(event);
  });
  return event;
}

cl_int set_user_event(cl_event event, cl_int status) {
  guarded([&] {
    const auto lock = lock_tables();
    if (status <= CL_COMPLETE) table<RecorderTables>().open_user_events.erase(event);
  });
  return driver().clSetUserEventStatus(event, status);
}

}  // namespace

Snapshot* begin_capture(const Enqueue& launch, const KnownSite& site) {
  Tally& tally = *site.tally;
  const uint64_t earlier = tally.launches;
  if (!site.has_source || tally.evidence == Evidence::kVariedOutput ||
      (earlier >= kLaunchesAllTried && !std::has_single_bit(earlier)) || !is_wanted(tally) ||
      tally.is_capturing.exchange(1) != 0) {
    return nullptr;
  }
  send_facts(launch, site);
  // It is not freed on a failure, since the driver may be writing into it.
  auto* snapshot = new Snapshot(launch, site);
  // A barrier could hold up the very command after which the program sets the event.
  if (is_out_of_order(launch.queue) && has_open_user_events())
    snapshot->give_up("its queue is out of order, and may be waiting for a user event");
  snapshot->read_before(launch);
  return snapshot;
}

void end_capture(Snapshot* snapshot, cl_int launch_code) {
  if (launch_code != CL_SUCCESS) snapshot->give_up("the driver refused the launch");
  snapshot->read_after();
  wait_briefly_for([&] { return snapshot->is_ready() || has_open_user_events(); });
  store_or_keep(snapshot);
}

void collect_captures() {
  std::vector<Snapshot*> unfinished;
  {
    const auto lock = lock_tables();
    unfinished.swap(table<RecorderTables>().unfinished);
  }
  for (Snapshot* snapshot : unfinished) {
    // The program has waited for its launch, but not for the reads that follow it.
    wait_briefly_for([&] { return snapshot->is_ready() || has_open_user_events(); });
    store_or_keep(snapshot);
  }
}

void forget_captures() { table<RecorderTables>().unfinished.clear(); }

void hook_user_events(cl_icd_dispatch& hooks) {
  replace(hooks.clCreateUserEvent, create_user_event);
  replace(hooks.clSetUserEventStatus, set_user_event);
}

}  // namespace lwstune::internal::inline capture
