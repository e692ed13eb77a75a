// The shared memory, into which a program that has gone wrong can write anything.
#include <algorithm>
#include <stdexcept>

#include "base/error.h"
#include "capture/analysis/live_code.h"
#include "capture/journal/archive.h"
#include "capture/journal/journal.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

// Of a new journal, to which it adds a record that nothing reads.
char* start_of(Journal& journal) {
  constexpr size_t kSizeAndKind = 8;
  return const_cast<char*>(journal.append(Journal::Kind::kFault, "x")->bytes.data()) - kSizeAndKind;
}

// The archive is linked into other programs, so it has no Error.
template <class Value>
Value decoded(const Journal::Record& record) {
  try {
    return from_bytes<Value>(record.bytes);
  } catch (const std::runtime_error& error) {
    reject("{}", error.what());
  }
}

void read_record(const Journal::Record& record) {
  if (record.kind == Journal::Kind::kOrders) decoded<Orders>(record);
  if (record.kind == Journal::Kind::kProgram) live_code_of(decoded<ProgramText>(record), {});
  if (record.kind == Journal::Kind::kSite) decoded<Site>(record);
  if (record.kind == Journal::Kind::kFacts) decoded<SiteFacts>(record);
  if (record.kind == Journal::Kind::kCapture) decoded<CapturedLaunch>(record);
}

void fuzz_capture_journal(std::string_view input) {
  static const std::unique_ptr<Journal> journal = Journal::create();
  static char* const memory = start_of(*journal);
  static size_t used = 16;
  std::fill_n(memory, std::exchange(used, input.size()), 0);
  std::ranges::copy(input, memory);
  for (uint64_t place = 0; const auto record = journal->next(place);) {
    // The rest is zeros.
    if (place > input.size()) break;
    read_record(*record);
  }
}

Seeds capture_journal_seeds() {
  const std::unique_ptr<Journal> journal = Journal::create();
  const char* start = start_of(*journal);
  const ProgramText program{
      7, {{"", "#include <a>\nint b;", {{9, 3, 1}}}, {"a", "int a;"}}, "-DA", {"folder"}};
  journal->append(Journal::Kind::kOrders, to_bytes(Orders{.tuned = {{1, 2, {8}}}}));
  journal->append(Journal::Kind::kProgram, to_bytes(program));
  journal->append(Journal::Kind::kFacts, to_bytes(SiteFacts{1, {"-w", {"A"}, {"B"}}, {0, 0}}));
  journal->append(Journal::Kind::kCapture, to_bytes(CapturedLaunch{.args = {{.value = "abcd"}}}));
  journal->append(Journal::Kind::kSite, to_bytes(Site{.kernel = "k"}));
  uint64_t end = 0;
  while (journal->next(end)) {
  }
  return {std::string(start, end)};
}

const bool kHasCaptureJournal = add_target(__FILE__, {fuzz_capture_journal, capture_journal_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
