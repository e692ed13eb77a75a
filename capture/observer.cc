#include "capture/observer.h"

#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "capture/journal/archive.h"
#include "capture/journal/journal.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr double kPollSeconds = 0.001;
// Without questions to answer, lwstune should take no time from the program.
constexpr int kIdleMicroseconds = 5000;
constexpr double kChildrenSeconds = 2;

void add_tally(SeenSite& seen, const Tally& tally) {
  seen.launches += tally.launches;
  seen.hits += tally.hits;
  seen.refusals += tally.refusals;
  seen.hit_values = tally.hit_values;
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
  } else if (record.kind == Journal::Kind::kFacts) {
    auto facts = from_bytes<SiteFacts>(record.bytes);
    SeenSite& site = seen.sites[places.at(facts.site)];
    site.facts = std::move(facts);
  } else if (record.kind == Journal::Kind::kUnseenFunction) {
    seen.gaps.push_back(
        fmt::format("the program took {}, whose launches lwstune cannot follow", record.bytes));
  } else if (record.kind == Journal::Kind::kCapture) {
    auto launch = from_bytes<CapturedLaunch>(record.bytes);
    CapturedLaunch& best = seen.sites[places.at(launch.site)].captured;
    if (launch.evidence > best.evidence ||
        (best.evidence == Evidence::kNotCaptured && !launch.failure.empty())) {
      best = std::move(launch);
    }
  } else if (record.kind == Journal::Kind::kFault) {
    seen.gaps.push_back(fmt::format(
        "lwstune's library failed in a process, which went on without it: {}", record.bytes));
  }
}

void read_journal(const Journal& journal, Observation& seen) {
  std::map<uint64_t, size_t> places;
  uint64_t damaged = 0;
  // A program that has gone wrong can write anything into the journal.
  for (uint64_t at = 0; const std::optional<Journal::Record> record = journal.next(at);)
    damaged += to_status([&] { read_record(*record, seen, places); }).ok() ? 0 : 1;
  std::erase_if(seen.sites, [](const SeenSite& site) { return site.launches == 0; });
  const auto note = [&](uint64_t count, const char* one, const char* many, const char* rest) {
    if (count > 0) seen.gaps.push_back(counted(count, one, many) + rest);
  };
  const Journal::Counters& counters = journal.counters();
  seen.costs = {seen.costs.wall_ns,
                counters.builds,
                static_cast<double>(counters.build_ns),
                counters.transfers.launches,
                counters.transfer_bytes,
                static_cast<double>(counters.transfers.weighted_ns)};
  note(damaged, "record was", "records were", " damaged");
  note(counters.lost_launches, "launch was", "launches were",
       " left alone, since there were too many shapes");
  note(counters.command_buffers, "command buffer was", "command buffers were",
       " enqueued, whose launches lwstune cannot follow");
  note(counters.native_kernels, "native kernel was", "native kernels were",
       " enqueued, which lwstune cannot follow");
}

// A child that the program has just told to end needs a moment.
bool has_processes_left(const Journal& journal) {
  for (const Deadline deadline(kChildrenSeconds); journal.has_other_users();) {
    if (deadline.passed()) return true;
    usleep(kIdleMicroseconds);
  }
  return false;
}

}  // namespace

std::string Observation::failure() const {
  if (status.signal == 0) return fmt::format("the program exited with {}", status.code);
  return fmt::format("the program was ended by signal {} ({})", status.signal,
                     strsignal(status.signal));
}

Observer::Observer(std::vector<std::string> command, Via via, const Warn& warn)
    : command_(std::move(command)), route_(via, warn), cache_(open_binary_cache()) {}

Observation Observer::run(Orders orders, const SiteFilter& is_wanted) {
  orders.binaries_folder = cache_.sources_folder;
  orders.macros_folder = cache_.macros_folder;
  orders.asks_first = is_wanted ? 1 : 0;
  Observation seen;
  std::unique_ptr<Journal> journal = Journal::create();
  std::optional<Answerer> answerer;
  Subprocess::Options options{.descriptors = {}};
  if (journal && journal->append(Journal::Kind::kOrders, to_bytes(orders))) {
    options.variables = route_.variables();
    options.variables.insert(cache_.variables.begin(), cache_.variables.end());
    options.variables[kJournalVariable] = journal->address();
    if (is_wanted || !orders.tuned.empty()) answerer.emplace(*journal, orders, is_wanted);
  } else {
    seen.why_no_launch =
        fmt::format("the program ran without lwstune, for want of shared memory: {}",
                    std::strerror(journal ? ENOSPC : errno));
    journal.reset();
  }

  std::optional<Subprocess> program;
  const Stopwatch watch;
  if (const Status status = to_status([&] { program.emplace(command_, options); }); !status.ok())
    reject("{}", status.message());
  while (!program->wait_until(Deadline(answerer ? kPollSeconds : 0))) {
    if (const int signal = relay_.take_signal_to_pass_on()) program->signal(signal);
    if (answerer) {
      answerer->answer_new_records();
    } else {
      usleep(kIdleMicroseconds);
    }
  }
  seen.costs.wall_ns = watch.seconds() * 1e9;
  seen.status = program->wait();
  if (seen.status.signal != 0) seen.gaps.push_back(seen.failure());
  if (!journal) return seen;

  journal->counters().is_closed = 1;
  if (orders.times() && has_processes_left(*journal))
    seen.gaps.emplace_back("the program has ended, but a child of it that uses OpenCL has not");
  read_journal(*journal, seen);
  for (SeenSite& site : seen.sites) {
    site.is_wanted = !is_wanted || is_wanted(site.site);
    if (answerer) site.reason_to_keep = answerer->reason_to_keep(site.site.key);
  }
  if (journal->counters().processes == 0) {
    seen.why_no_launch = "the program never loaded lwstune's library. " + route_.advice();
  } else if (!seen.gaps.empty()) {
    seen.why_no_launch = seen.gaps[0];
  } else {
    seen.why_no_launch =
        "the program loaded OpenCL, but launched no kernel. It may have found no device that suits "
        "it, and used the CPU. OpenCV takes only a GPU unless OPENCV_OPENCL_DEVICE names another, "
        "as in :CPU:0, and only for a UMat.";
  }
  return seen;
}

std::string extent_text(const Extent& extent, uint64_t axes) {
  if (extent == Extent{}) return "auto";
  return join(std::vector<int64_t>(extent.begin(), extent.begin() + axes), "x");
}

}  // namespace lwstune::internal::inline capture
