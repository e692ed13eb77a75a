#include "capture/observer.h"

#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "capture/journal/archive.h"
#include "capture/journal/journal.h"

namespace lwstune::internal {
namespace {

constexpr double kPollSeconds = 0.001;
// Without questions to answer, lwstune should take no time from the program.
constexpr int kIdleMicroseconds = 5000;

// A program that has gone wrong can write anything into the journal.
template <class Action>
bool is_readable(const Action& read) {
  return to_status(read).ok();
}

void answer_sites(const Journal& journal, uint64_t& place, const Observer::Filter& is_wanted) {
  bool is_after_gap = false;
  for (uint64_t at = place; const std::optional<Journal::Record> record = journal.next(at);) {
    is_after_gap = is_after_gap || record->kind == Journal::Kind::kUnfinished;
    if (!is_after_gap) place = at;
    if (record->tally == nullptr || record->tally->wanted != Wanted::kUndecided) continue;
    is_readable([&] {
      record->tally->wanted =
          is_wanted(from_bytes<Site>(record->bytes)) ? Wanted::kYes : Wanted::kNo;
    });
  }
}

void add_tally(SeenSite& seen, const Tally& tally) {
  seen.launches += tally.launches;
  seen.hits += tally.hits;
  seen.refusals += tally.refusals;
  seen.timed += tally.timed;
  seen.weight += static_cast<double>(tally.weight);
  seen.weighted_ns += static_cast<double>(tally.weighted_ns);
  for (const uint64_t ns : tally.sample_ns) {
    if (ns > 0) seen.sample_ns.push_back(static_cast<double>(ns));
  }
}

void read_record(const Journal::Record& record, Observation& seen,
                 std::map<uint64_t, size_t>& places) {
  if (record.tally != nullptr) {
    auto site = from_bytes<Site>(record.bytes);
    if (site.shape.axes < 1 || site.shape.axes > 3) reject("a launch has 1 to 3 axes");
    const auto [place, is_new] = places.emplace(site.key, seen.sites.size());
    if (is_new) seen.sites.push_back({std::move(site)});
    add_tally(seen.sites[place->second], *record.tally);
  } else if (record.kind == Journal::Kind::kProgram) {
    auto program = from_bytes<ProgramText>(record.bytes);
    seen.programs.emplace(program.id, std::move(program));
  } else if (record.kind == Journal::Kind::kCapture) {
    auto launch = from_bytes<CapturedLaunch>(record.bytes);
    CapturedLaunch& best = seen.sites[places.at(launch.site)].captured;
    if (launch.evidence > best.evidence ||
        (best.evidence == Evidence::kNotCaptured && !launch.failure.empty())) {
      best = std::move(launch);
    }
  } else if (record.kind == Journal::Kind::kFault) {
    seen.warnings.push_back(fmt::format(
        "lwstune's library failed in a process, which went on without it: {}", record.bytes));
  }
}

void read_journal(const Journal& journal, Observation& seen) {
  std::map<uint64_t, size_t> places;
  size_t damaged = 0;
  for (uint64_t at = 0; const std::optional<Journal::Record> record = journal.next(at);)
    damaged += is_readable([&] { read_record(*record, seen, places); }) ? 0 : 1;
  std::erase_if(seen.sites, [](const SeenSite& site) { return site.launches == 0; });
  if (damaged > 0) seen.warnings.push_back(fmt::format("{} records were damaged", damaged));
  if (const uint64_t lost = journal.counters().lost_launches; lost > 0) {
    seen.warnings.push_back(
        fmt::format("{} launches were left alone, since there were too many shapes", lost));
  }
}

}  // namespace

Observer::Observer(std::vector<std::string> command, Via via, const Warn& warn)
    : command_(std::move(command)), route_(via, warn), cache_(open_binary_cache()) {}

Observation Observer::run(Orders orders, const Filter& is_wanted) {
  orders.binaries_folder = cache_.sources_folder;
  orders.asks_first = is_wanted ? 1 : 0;
  Observation seen;
  std::unique_ptr<Journal> journal = Journal::create();
  Subprocess::Options options{.descriptors = {}};
  if (journal && journal->append(Journal::Kind::kOrders, to_bytes(orders))) {
    options.variables = route_.variables();
    options.variables.insert(cache_.variables.begin(), cache_.variables.end());
    options.variables[kJournalVariable] = journal->address();
  } else {
    seen.warnings.push_back(
        fmt::format("the program ran without lwstune, for want of shared memory: {}",
                    std::strerror(journal ? ENOSPC : errno)));
    journal.reset();
  }

  std::optional<Subprocess> program;
  if (const Status status = to_status([&] { program.emplace(command_, options); }); !status.ok())
    reject("{}", status.message());
  for (uint64_t answered = 0; !program->wait_until(Deadline(is_wanted ? kPollSeconds : 0));) {
    if (const int signal = relay_.take_signal_to_pass_on()) program->signal(signal);
    if (journal && is_wanted) answer_sites(*journal, answered, is_wanted);
    if (!is_wanted) usleep(kIdleMicroseconds);
  }
  seen.status = program->wait();
  if (seen.status.signal != 0) {
    seen.warnings.push_back(fmt::format("the program was ended by signal {} ({})",
                                        seen.status.signal, strsignal(seen.status.signal)));
  }
  if (!journal) return seen;

  journal->counters().is_closed = 1;
  read_journal(*journal, seen);
  for (SeenSite& site : seen.sites) site.is_wanted = !is_wanted || is_wanted(site.site);
  if (seen.sites.empty()) {
    seen.warnings.push_back(
        journal->counters().processes == 0
            ? "no launch was seen: the program never loaded lwstune's library. " + route_.advice()
            : "no launch was seen: the program loaded OpenCL, but launched no kernel. It may have "
              "found no device that suits it, and used the CPU. OpenCV takes only a GPU unless "
              "OPENCV_OPENCL_DEVICE names another, as in :CPU:0, and only for a UMat.");
  }
  return seen;
}

std::string extent_text(const Extent& extent, uint64_t axes) {
  if (extent == Extent{}) return "auto";
  return join(std::vector<int64_t>(extent.begin(), extent.begin() + axes), "x");
}

}  // namespace lwstune::internal
