#include "runtime/database/store.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/journal.h"
#include "runtime/database/record.h"

namespace lwstune::internal::inline runtime {
namespace {

// A file this small is rewritten at every update.
constexpr int64_t kSmallFileBytes = 256 * int64_t{1024};
// A larger one when it is only this many times its journal, so that saving takes linear time.
constexpr int64_t kFileToJournalRatio = 4;

struct LoadedDatabase {
  Json document;
  size_t journal_updates = 0;
  Json orphan{};  // as a database, the updates of a journal that was begun for another file
};

// Readers only ignore them, which is quicker.
void drop_all_foreign_recipes(Json& document) {
  for (Json& record : document["devices"]) drop_foreign_recipes(record);
}

LoadedDatabase load(const std::string& path, bool for_writing) {
  // The journal first: if a writer folds it in meanwhile, the file has its updates.
  const std::string journal = read_journal(path);
  const bool is_new = for_writing && file_size(path) <= 0;
  const std::string text = is_new ? "" : read_file(path, kMaxDatabaseBytes);
  LoadedDatabase loaded{is_new ? empty_document() : parse_document(text, path)};
  if (for_writing) drop_all_foreign_recipes(loaded.document);
  if (journal.empty()) return loaded;
  if (journal_belongs(journal, text)) {
    loaded.journal_updates = replay_journal(journal, loaded.document);
    return loaded;
  }
  // A journal that has been folded in, but not yet removed, changes nothing.
  Json changed = loaded.document;
  replay_journal(journal, changed);
  if (changed != loaded.document) {
    loaded.orphan = empty_document();
    replay_journal(journal, loaded.orphan);
  }
  return loaded;
}

std::string orphan_path(const std::string& path, int number) {
  return fmt::format("{}.orphan-{}", real_path(path), number);
}

void set_aside(const std::string& path, const Json& orphan) {
  int number = 1;
  while (file_size(orphan_path(path, number)) >= 0) ++number;
  const std::string name = orphan_path(path, number);
  replace_file(name, pretty_json(orphan));
  copy_owner_and_mode(journal_path(path), Descriptor(open(name.c_str(), O_RDONLY | O_CLOEXEC)));
}

void fold(const std::string& path, LockedJournal& journal, const std::function<void(Json&)>& edit) {
  LoadedDatabase loaded = load(path, true);
  if (edit) {
    edit(loaded.document);
    drop_all_foreign_recipes(loaded.document);
  }
  const std::string text = pretty_json(loaded.document);
  if (std::ssize(text) > kMaxDatabaseBytes) {
    fail(StatusCode::kIoError, "{}: it would pass the limit of {} bytes", path, kMaxDatabaseBytes);
  }
  clear_old_temporaries({path});
  if (!loaded.orphan.is_null()) set_aside(path, loaded.orphan);
  // A name such as /dev/fd/3 would be added to.
  replace_file(descriptor_named(path) < 0 ? path : real_path(path), text);
  journal.discard();
}

}  // namespace

Json load_document(const std::string& path) { return load(path, false).document; }

Json load_with_warnings(const std::string& path, const Warn& warn) {
  LoadedDatabase loaded = load(path, false);
  if (loaded.journal_updates > 0) {
    warn(fmt::format(
        "{1} holds {2} that {0} lacks, and is read with it. Copy the two together, or "
        "join them: lwstune db merge {0} --out {0}",
        path, journal_path(path), counted(loaded.journal_updates, "update", "updates")));
  }
  if (!loaded.orphan.is_null()) {
    warn(fmt::format(
        "{1} is not applied, since {0} was replaced or edited after it was begun. The next command "
        "that writes {0} sets its entries aside, in a database of their own",
        path, journal_path(path)));
  }
  warn_of_orphans(path, warn);
  return std::move(loaded.document);
}

void warn_of_orphans(const std::string& path, const Warn& warn) {
  // Some may have been deleted.
  constexpr int kLongestGap = 16;
  for (int number = 1, last_found = 0; number <= last_found + kLongestGap; ++number) {
    if (file_size(orphan_path(path, number)) < 0) continue;
    last_found = number;
    warn(fmt::format(
        "{1} was left by an earlier {0}, and its entries are now in {2}. Delete that file, or "
        "first take them back: lwstune db merge {2} --out {0}",
        path, journal_path(path), orphan_path(path, number)));
  }
}

Json open_for_writing(const std::string& path) {
  check_writable(path);
  if (is_special_file(path))
    fail(StatusCode::kIoError, "{}: a database must be a regular file", path);
  if (const std::string owner = journal_owner(path); !owner.empty() && file_size(path) <= 0)
    reject("{}: that is the name of the journal of {}", path, owner);
  return load(path, true).document;
}

void save_update(const std::string& path, const Update& update) {
  save_update(path, to_json(update));
}

void save_update(const std::string& path, const Json& update) {
  LockedJournal journal(path);
  if (!journal.can_append())
    return fold(path, journal, [&](Json& document) { apply_update(document, update); });
  journal.append(update);
  const int64_t bytes = file_size(path);
  if (bytes < kSmallFileBytes || journal.size() * kFileToJournalRatio > bytes)
    fold(path, journal, {});
}

void rewrite_database(const std::string& path, const std::function<void(Json&)>& edit) {
  LockedJournal journal(path);
  fold(path, journal, edit);
}

void settle_database(const std::string& path) {
  if (file_size(journal_path(path)) >= 0) rewrite_database(path);
}

}  // namespace lwstune::internal::inline runtime
