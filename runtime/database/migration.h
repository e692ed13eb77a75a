// From version 1, which 0.2.0 and 0.3.0 wrote. No other code knows that format.
#pragma once

#include "runtime/database/search.h"

namespace lwstune::internal::inline runtime {

// Both keep every field that they do not know. The document has been checked.
void migrate_document(Json& document);
// One line of a journal.
void migrate_update(Json& update);

// For a search whose indices have been looked up. A failure that only its entry explained gets that
// reason and its fault.
void explain_failures(SearchProgress& search, const Entry& entry);

}  // namespace lwstune::internal::inline runtime
