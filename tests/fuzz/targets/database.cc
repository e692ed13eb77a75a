// A database, and after a zero byte its journal.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "lwstune/lookup.h"
#include "runtime/database/document.h"
#include "runtime/database/journal.h"
#include "runtime/database/lookup_access.h"
#include "tests/fuzz/target.h"

namespace lwstune::internal::fuzz {
namespace {

void fuzz_database(std::string_view input) {
  const Json before = parse_document(take_until(input, '\0'), "db");
  Json after = before;
  replay_journal(input, after);
  LookupAccess::from_document(after);
  LookupAccess::from_document(merge_documents({before, after}));
}

Seeds database_seeds() {
  const std::string fake = released_file("databases/fake.json");
  return {fake + '\0' + released_file("databases/killed.json.journal"),
          released_file("databases/captured.json"), released_file("databases/out-of-budget.json"),
          released_file("databases/acl_with_header.json"),
          file_in_tree("tests/data/database_v1.json")};
}

const bool kHasDatabase = add_target(__FILE__, {fuzz_database, database_seeds});

}  // namespace
}  // namespace lwstune::internal::fuzz
