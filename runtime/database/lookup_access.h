// What the rest of the library, and the program, may ask of a Database.
#pragma once

#include "lwstune/lookup.h"
#include "runtime/database/entry.h"

namespace lwstune::internal::inline runtime {

class StoredSelector;

// What is known of the entry behind an answer.
struct AnswerDetails {
  Answer answer;
  std::string_view source_hash{};
  const Recipe* recipe = nullptr;
  const Json* family = nullptr;
  // A selected answer's config and recipe, which are made for its sizes.
  std::shared_ptr<const std::pair<LaunchConfig, Recipe>> selected{};
  const LaunchConfig* lasting_config = nullptr;  // the database's, without what follows the sizes
};

struct LookupAccess {
  // For a caller that has read the file already, since a pipe can be read only once.
  static Database from_document(const Json& document);
  // Takes the text, unless it is not that of a packed file.
  static std::optional<Database> from_packed_text(std::string& text);
  static const LookupTables& tables(const Database& database) { return *database.tables_; }

  // For an answer that the database gave. All is empty for a miss.
  static AnswerDetails details_of(const Database& database, const Answer& answer);
  // The selector's answer, if there is one. It counts none.
  static AnswerDetails selected_for(const Database& database, const DeviceId& device,
                                    std::string_view config_id, std::string_view source_hash);
  // The one that answers for the family of this case, if any does.
  static const StoredSelector* selector_for(const Database& database, const DeviceId& device,
                                            std::string_view config_id,
                                            std::string_view source_hash);
  // What Database::select() would give, or with `borrows` what find_usable() would, for any case.
  static AnswerDetails best_for(const Database& database, const DeviceId& device,
                                std::string_view config_id, std::string_view source_hash,
                                bool borrows = false);
  // The same answer, but stale if its entry has another case hash.
  static Answer for_case(const Database& database, Answer answer, std::string_view case_hash);
  // The case's entries on that device for every source, the best first, and then its selectors'
  // answers. It counts none.
  static std::vector<AnswerDetails> entries_for(const Database& database, const DeviceId& device,
                                                std::string_view config_id);
  static void count(const Database& database, Match match);

  // Those that some case's first entry belongs to, on any device, unless a newer form has
  // displaced them.
  static const std::vector<const Json*>& families(const Database& database);
  // Whether entries without a family launch this kernel, and each with a local size of its own.
  // Their suite may have fixed it.
  static bool may_fix_local_size(const Database& database, const std::string& kernel);
  // No two loads in a process have the same.
  static uint64_t serial(const Database& database);
};

// For a TunedKernel: its variant in its family's description, or null.
const Json& described_variant(const Json* family, const std::string& name);

}  // namespace lwstune::internal::inline runtime
