#include "runtime/database/store.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/journal.h"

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
  // What the two files held, if they are of an older version.
  std::string old_text{};
  std::string old_journal{};
};

DatabaseFiles read_files(const std::string& path, bool for_writing) {
  // The journal first: if a writer folds it in meanwhile, the file has its updates.
  DatabaseFiles files{read_journal(path), ""};
  if (!for_writing || file_size(path) > 0) files.text = read_file(path, kMaxDatabaseBytes);
  return files;
}

LoadedDatabase parse_files(const DatabaseFiles& files, const std::string& path, bool for_writing) {
  const auto& [journal, text] = files;
  const bool is_new = for_writing && text.empty();
  int version = kDatabaseVersion;
  LoadedDatabase loaded{is_new ? empty_document() : parse_document(text, path, &version)};
  if (for_writing && version < kDatabaseVersion) {
    loaded.old_text = text;
    if (is_older_journal(journal) && journal_belongs(journal, text)) loaded.old_journal = journal;
  }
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

LoadedDatabase load(const std::string& path, bool for_writing) {
  return parse_files(read_files(path, for_writing), path, for_writing);
}

std::string orphan_path(const std::string& path, int number) {
  return fmt::format("{}.orphan-{}", real_path(path), number);
}

// Only those who may read `model` can ever read it.
void write_like(const std::string& model, const std::string& name, std::string_view text) {
  const Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (file.get() < 0) fail_io(name, "write");
  copy_owner_and_mode(model, file, S_IWUSR);
  replace_file(name, text);
}

void set_aside(const std::string& path, Json orphan) {
  int number = 1;
  while (file_size(orphan_path(path, number)) > 0) ++number;
  write_like(journal_path(path), orphan_path(path, number), format_document(std::move(orphan)));
}

// An application that has not been linked again can read only this.
void keep_old_version(const std::string& path, const LoadedDatabase& loaded) {
  std::string name = real_path(path) + ".v1";
  const auto holds_other = [&] {
    const int64_t size = file_size(name);
    return size > 0 &&
           (size != std::ssize(loaded.old_text) || read_file(name, size) != loaded.old_text);
  };
  for (int number = 2; holds_other(); ++number)
    name = fmt::format("{}.v1-{}", real_path(path), number);
  write_like(path, name, loaded.old_text);
  if (!loaded.old_journal.empty()) write_like(path, journal_path(name), loaded.old_journal);
}

void fold(const std::string& path, LockedJournal& journal, const std::function<void(Json&)>& edit,
          const std::function<std::string(Json)>& format = format_document) {
  LoadedDatabase loaded = load(path, true);
  if (edit) edit(loaded.document);
  const std::string text = format(std::move(loaded.document));
  if (std::ssize(text) > kMaxDatabaseBytes) {
    fail(StatusCode::kIoError, "{}: it would pass the limit of {} bytes", path, kMaxDatabaseBytes);
  }
  clear_old_temporaries({path});
  if (!loaded.orphan.is_null()) set_aside(path, std::move(loaded.orphan));
  if (!loaded.old_text.empty()) keep_old_version(path, loaded);
  // A name such as /dev/fd/3 would be added to.
  replace_file(descriptor_named(path) < 0 ? path : real_path(path), text);
  journal.discard();
}

}  // namespace

Json load_document(const std::string& path) { return load(path, false).document; }

DatabaseFiles read_database_files(const std::string& path) { return read_files(path, false); }

Json document_in(const DatabaseFiles& files, const std::string& path) {
  return parse_files(files, path, false).document;
}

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

void rewrite_database(const std::string& path, const std::function<void(Json&)>& edit,
                      const std::function<std::string(Json)>& format) {
  LockedJournal journal(path);
  fold(path, journal, edit, format);
}

void settle_database(const std::string& path) {
  if (file_size(journal_path(path)) >= 0) rewrite_database(path);
}

}  // namespace lwstune::internal::inline runtime
