// The database on disk. The file is only ever replaced whole. While a large one is being tuned,
// updates go to FILE.journal, a line each, and are folded in when that has grown to a quarter of
// the file, so saving costs the same for each entry however many there are. The journal is also the
// lock between writers. Readers take no lock, and replay it. A journal that has outlived its
// database is not replayed, and the next writer turns it into a database of its own, FILE.orphan-N.
// The first write to a file of version 1 keeps that as FILE.v1.
#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "base/error.h"
#include "runtime/database/document.h"

namespace lwstune::internal::inline runtime {

Json load_document(const std::string& path);

// The same in two steps.
struct DatabaseFiles {
  std::string journal;
  std::string text;
};
DatabaseFiles read_database_files(const std::string& path);
Json document_in(const DatabaseFiles& files, const std::string& path);

// The same, and tells of a journal or of orphans beside the file.
Json load_with_warnings(const std::string& path, const Warn& warn);
void warn_of_orphans(const std::string& path, const Warn& warn);

// For a writer: a file that is missing or empty is a new database. Fails, before any work is done,
// if the file cannot be written or is not a database.
Json open_for_writing(const std::string& path);

// The update is on the disk when this returns.
void save_update(const std::string& path, const Update& update);
void save_update(const std::string& path, const Json& update);

// Folds the journal in, applies `edit` if there is one, and writes the file, all under the lock.
void rewrite_database(const std::string& path, const std::function<void(Json&)>& edit = {},
                      const std::function<std::string(Json)>& format = format_document);

// Folds the journal in, if there is one.
void settle_database(const std::string& path);

}  // namespace lwstune::internal::inline runtime
