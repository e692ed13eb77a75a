// Answers the library's questions while the program runs.
#pragma once

#include <functional>
#include <map>

#include "capture/journal/journal.h"

namespace lwstune::internal::inline capture {

using SiteFilter = std::function<bool(const Site&)>;

class Answerer {
 public:
  Answerer(const Journal& journal, const Orders& orders, SiteFilter is_wanted)
      : journal_(journal), applies_(orders.applies != 0), is_wanted_(std::move(is_wanted)) {}

  void answer_new_records();
  // Why a site that has a tuned size must keep its own. Empty if it need not.
  std::string reason_to_keep(uint64_t site) const;

 private:
  void answer(const Journal::Record& record);

  const Journal& journal_;
  bool applies_;
  SiteFilter is_wanted_;
  uint64_t place_ = 0;
  std::map<uint64_t, ProgramText> programs_;
  // Two processes may add one site at once.
  std::map<uint64_t, std::map<Tally*, Site>> sites_;
  std::map<uint64_t, std::string> reasons_;
};

}  // namespace lwstune::internal::inline capture
