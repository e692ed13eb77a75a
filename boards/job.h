// Work for another machine, and the values that travel there and back.
#pragma once

#include "bench/timing/timing.h"
#include "tuner/suite/tune_suite.h"

namespace lwstune::internal::inline boards {

// Both ends must have the same.
constexpr int kBoardProtocol = 7;
// Begins each line that a board sends, since a login script may print others.
constexpr std::string_view kEventMark = "@lwstune ";
// A board stops when it has heard nothing for this long, so that a dead link leaves it idle.
constexpr double kSilenceSeconds = 60;
// A job travels as CBOR, after its size in this many digits.
constexpr size_t kJobSizeDigits = 16;

struct RunOptions {
  WorkerOptions worker;
  HostOptions host;
  std::map<std::string, std::string> environment{};  // set on a board, for its workers
};

struct Job {
  enum class Kind { kIdentify, kTune, kBench, kCompile };

  Kind kind = Kind::kIdentify;
  RunOptions run{};
  std::vector<CasePtr> cases{};
  SuiteOptions suite{};  // a benchmark run uses only its database, which may be empty
  BenchPlan plan{};
  bool has_helpers = false;  // other boards may compile for it
  std::optional<PastVersion> past{};
};

// The end of a sentence that tells the user that it has been cut short.
std::string how_to_continue(const Job& job);

// `worker.stop` stays behind.
Json job_to_json(const Job& job);
Job job_from_json(const Json& value);

Json context_to_json(const RunContext& context);
RunContext context_from_json(const Json& value);
Json outcome_to_json(const CaseOutcome& outcome);
CaseOutcome outcome_from_json(const Json& value);
Json timing_to_json(const CaseTiming& timing);
CaseTiming timing_from_json(const Json& value);

}  // namespace lwstune::internal::inline boards
