#include "runtime/database/journal.h"

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline runtime {
namespace {

constexpr std::string_view kJournalEnding = ".journal";
constexpr size_t kMaxJournalHeaderBytes = 256;

// Null for a journal without one.
Json journal_header(std::string_view journal) {
  journal = journal.substr(0, kMaxJournalHeaderBytes);
  return member(Json::parse(take_until(journal, '\n'), nullptr, false), "database");
}

// Changes whenever the file does.
std::string file_stamp(const std::string& path) {
  struct stat info {};
  if (stat(path.c_str(), &info) != 0) return "none";
  return fmt::format("{} {} {}.{}", info.st_ino, info.st_size, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

}  // namespace

std::string journal_owner(const std::string& name) {
  std::string owner = real_path(name);
  if (!owner.ends_with(kJournalEnding)) return "";
  owner.resize(owner.size() - kJournalEnding.size());
  std::error_code missing;
  return std::filesystem::is_regular_file(owner, missing) ? owner : "";
}

std::string journal_path(const std::string& path) { return real_path(path).append(kJournalEnding); }

std::string read_journal(const std::string& path) {
  const std::string name = journal_path(path);
  const Descriptor file(open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0 && (errno == ENOENT || errno == ENOTDIR)) return "";
  return read_all(file, name, kMaxDatabaseBytes);
}

bool journal_belongs(std::string_view journal, std::string_view database) {
  const Json header = journal_header(journal);
  return header.is_null() ? !database.empty() : text_of(header, "hash") == hash_text(database);
}

bool is_older_journal(std::string_view journal) {
  return !journal.empty() && member(journal_header(journal), "version") != kDatabaseVersion;
}

size_t replay_journal(std::string_view journal, Json& document) {
  size_t updates = 0;
  while (!journal.empty()) {
    const std::string_view line = take_until(journal, '\n');
    if (line.empty()) continue;
    try {
      updates += apply_update(document, parse_json(line, "journal")) ? 1 : 0;
    } catch (const Error&) {
      // A writer was killed in the middle of this line, so the update was never reported as saved.
      continue;
    }
  }
  return updates;
}

LockedJournal::LockedJournal(const std::string& path) : path_(path), name_(journal_path(path)) {
  // The holder removes the file, so a lock counts only if the file is still there.
  for (struct stat info{}; info.st_nlink == 0;) {
    file_ = Descriptor(open(name_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (file_.get() < 0) fail_io(name_, "write");
    while (flock(file_.get(), LOCK_EX) != 0) {
      if (errno != EINTR) fail_io(name_, "lock");
    }
    if (fstat(file_.get(), &info) != 0) fail_io(name_, "lock");
  }
  // Whoever may use the database must be able to use its journal, and nobody else.
  if (size() == 0) copy_owner_and_mode(path_, file_, S_IWUSR);
}

LockedJournal::~LockedJournal() {
  if (discarded_ || size() == 0) unlink(name_.c_str());
}

bool LockedJournal::can_append() const {
  std::array<char, kMaxJournalHeaderBytes> start{};
  const ssize_t count = pread(file_.get(), start.data(), start.size(), 0);
  if (count < 0) fail_io(name_, "read");
  const std::string_view journal(start.data(), count);
  return count == 0 || (!is_older_journal(journal) &&
                        text_of(journal_header(journal), "stamp") == file_stamp(path_));
}

void LockedJournal::append(const Json& update) const {
  std::string header;
  if (size() == 0) {
    const std::string stamp = file_stamp(path_);
    const std::string text = file_size(path_) > 0 ? read_file(path_, kMaxDatabaseBytes) : "";
    header = compact_json(
        {{"database",
          {{"hash", hash_text(text)}, {"stamp", stamp}, {"version", kDatabaseVersion}}}});
  }
  // The first newline ends the header, or whatever a killed writer left.
  if (!write_all(file_.get(), header + "\n" + compact_json(update) + "\n") ||
      fdatasync(file_.get()) != 0) {
    fail_io(path_, "write");
  }
}

}  // namespace lwstune::internal::inline runtime
