#include "capture/answers.h"

#include "base/error.h"
#include "capture/analysis/verdict.h"
#include "capture/journal/archive.h"

namespace lwstune::internal::inline capture {

void Answerer::answer_new_records() {
  bool is_after_gap = false;
  for (uint64_t at = place_; const std::optional<Journal::Record> record = journal_.next(at);) {
    is_after_gap = is_after_gap || record->kind == Journal::Kind::kUnfinished;
    if (!is_after_gap) place_ = at;
    // A program that has gone wrong can write anything into the journal. It then gets no answer.
    std::ignore = to_status([&] { answer(*record); });
  }
}

void Answerer::answer(const Journal::Record& record) {
  if (record.tally != nullptr) {
    const auto site = from_bytes<Site>(record.bytes);
    if (is_wanted_ && record.tally->is_wanted == Reply::kUndecided)
      record.tally->is_wanted = is_wanted_(site) ? Reply::kYes : Reply::kNo;
    if (applies_ && site.shape.axes <= 3) sites_[site.key][record.tally] = site;
  } else if (applies_ && record.kind == Journal::Kind::kProgram) {
    auto program = from_bytes<ProgramText>(record.bytes);
    programs_.emplace(program.id, std::move(program));
  } else if (applies_ && record.kind == Journal::Kind::kFacts) {
    const auto facts = from_bytes<SiteFacts>(record.bytes);
    for (const auto& [tally, site] : sites_.at(facts.site)) {
      if (tally->is_size_free != Reply::kUndecided) continue;
      const KernelVerdict verdict = verdict_on(programs_.at(site.program), site, facts);
      reasons_[site.key] = verdict.reason;
      tally->address_args = verdict.address_args;
      tally->is_size_free = verdict.reason.empty() ? Reply::kYes : Reply::kNo;
    }
  }
}

std::string Answerer::reason_to_keep(uint64_t site) const {
  return reasons_.contains(site) ? reasons_.at(site) : "its source was not examined";
}

}  // namespace lwstune::internal::inline capture
