// What still holds of a search after its case has been edited.
#pragma once

#include "workloads/case.h"

namespace lwstune::internal::inline tuner {

// Among a case's searches in `record`, the latest whose times hold for `form` on this version of
// the device. One of that very form comes first. It has no trials if there is none.
SearchProgress search_before_edit(const Json& record, const std::string& config_id,
                                  const Origin& origin, const CaseForm& form);

// Makes it a search of the case as it is now, with only what the edit has opened left to do.
void carry_over(SearchProgress& search, const Case& one, const Origin& origin,
                const DeviceLimits& limits);

}  // namespace lwstune::internal::inline tuner
