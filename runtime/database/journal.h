// FILE.journal: a database's latest updates, a line each, and the lock between its writers.
//
// Its first line has the hash of the file that the updates apply to. So the two can be copied
// together, but a journal is not applied to a file that has taken its database's place.
#pragma once

#include "base/files.h"
#include "runtime/database/document.h"

namespace lwstune::internal::inline runtime {

// The file whose journal would have this name, or empty if there is no such file.
std::string journal_owner(const std::string& name);

// Each `path` is the database's.
std::string journal_path(const std::string& path);
// Empty where there is none.
std::string read_journal(const std::string& path);

// `database` is the file's text. A journal from 0.2.0 has no hash, and fits any but a new database.
bool journal_belongs(std::string_view journal, std::string_view database);
bool is_older_journal(std::string_view journal);
// Returns the number of updates.
size_t replay_journal(std::string_view journal, Json& document);

class LockedJournal {
 public:
  explicit LockedJournal(const std::string& path);
  ~LockedJournal();
  LockedJournal(const LockedJournal&) = delete;
  LockedJournal& operator=(const LockedJournal&) = delete;

  int64_t size() const { return file_size(name_); }

  // Whether it is empty, or the database is untouched since it was begun. Does not read that file.
  bool can_append() const;
  void append(const Json& update) const;
  // Its updates are safe elsewhere, so it goes when the lock does.
  void discard() { discarded_ = true; }

 private:
  std::string path_;
  std::string name_;
  Descriptor file_;
  bool discarded_ = false;
};

}  // namespace lwstune::internal::inline runtime
