#include "runtime/database/store.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace lwstune::internal {
namespace {

// A file this small is rewritten at every update.
constexpr int64_t kSmallFileBytes = 256 * int64_t{1024};
// A larger one when it is only this many times its journal, so that saving takes linear time.
constexpr int64_t kFileToJournalRatio = 4;

std::string journal_path(const std::string& path) { return real_path(path) + ".journal"; }

std::string read_journal(const std::string& path) {
  const std::string name = journal_path(path);
  const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 && (errno == ENOENT || errno == ENOTDIR)) return "";
  return read_all(file, name, kMaxDatabaseBytes);
}

Json load(const std::string& path, bool may_be_new) {
  // The journal first: if a writer folds it in meanwhile, the file has its updates.
  const std::string journal = read_journal(path);
  Json document = may_be_new && file_size(path) <= 0
                      ? empty_document()
                      : parse_document(read_file(path, kMaxDatabaseBytes), path);
  for (const std::string_view line : split(journal, "\n")) {
    if (line.empty()) continue;
    try {
      apply_update(document, parse_json(line, path));
    } catch (const Error&) {
      // A writer was killed in the middle of this line, so the update was never reported as saved.
      continue;
    }
  }
  return document;
}

class LockedJournal {
 public:
  explicit LockedJournal(const std::string& path) : path_(path), name_(journal_path(path)) {
    // The holder removes the file, so a lock counts only if the file is still there.
    for (struct stat info{}; info.st_nlink == 0;) {
      file_ = Descriptor(open(name_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
      if (file_.get() < 0) fail_io(name_, "write");
      while (flock(file_.get(), LOCK_EX) != 0) {
        if (errno != EINTR) fail_io(name_, "lock");
      }
      if (fstat(file_.get(), &info) != 0) fail_io(name_, "lock");
    }
  }
  ~LockedJournal() {
    if (folded_ || size() == 0) unlink(name_.c_str());
  }
  LockedJournal(const LockedJournal&) = delete;
  LockedJournal& operator=(const LockedJournal&) = delete;

  int64_t size() const { return file_size(name_); }

  void append(const std::string& line) const {
    // The first newline ends whatever a killed writer left.
    if (!write_all(file_.get(), "\n" + line + "\n") || fdatasync(file_.get()) != 0) {
      fail_io(path_, "write");
    }
  }

  void fold(const std::function<void(Json&)>& edit) {
    Json document = load(path_, true);
    if (edit) edit(document);
    const std::string text = pretty_json(document);
    if (std::ssize(text) > kMaxDatabaseBytes) {
      fail(StatusCode::kIoError, "{}: it would pass the limit of {} bytes", path_,
           kMaxDatabaseBytes);
    }
    replace_file(path_, text);
    folded_ = true;
  }

 private:
  std::string path_;
  std::string name_;
  Descriptor file_;
  bool folded_ = false;
};

}  // namespace

Json load_document(const std::string& path) { return load(path, false); }

Json open_for_writing(const std::string& path) {
  check_writable(path);
  if (struct stat info{}; stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    fail(StatusCode::kIoError, "{}: a database must be a regular file", path);
  }
  return load(path, true);
}

void save_update(const std::string& path, const Update& update) {
  save_update(path, to_json(update));
}

void save_update(const std::string& path, const Json& update) {
  LockedJournal journal(path);
  journal.append(compact_json(update));
  const int64_t bytes = file_size(path);
  if (bytes < kSmallFileBytes || journal.size() * kFileToJournalRatio > bytes) journal.fold({});
}

void rewrite_database(const std::string& path, const std::function<void(Json&)>& edit) {
  LockedJournal(path).fold(edit);
}

void settle_database(const std::string& path) {
  if (file_size(journal_path(path)) >= 0) rewrite_database(path);
}

}  // namespace lwstune::internal
