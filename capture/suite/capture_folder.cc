#include "capture/suite/capture_folder.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "capture/journal/records.h"

namespace lwstune::internal::inline capture {
namespace {

namespace fs = std::filesystem;

// A line for each file of the capture: its hash, or "-" for any, and its name.
constexpr const char* kIndexName = ".captured";
constexpr const char* kSuiteName = "suite.json";
// So that a disk that the data fills still takes the suite.
constexpr const char* kReserveName = "reserve";
constexpr int64_t kReservedBytes = 256 * kKiB;

// Empty for a file that is not there.
std::string hash_of_file(const std::string& path) {
  return file_size(path) < 0 ? "" : hash_text(read_file(path, INT64_MAX));
}

// Returns whether it is new.
bool make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0) return true;
  if (errno != EEXIST) fail_io(path, "create");
  return false;
}

void make_folders_for(const fs::path& top, const fs::path& name) {
  fs::path folder = top;
  for (const fs::path& part : name.parent_path()) make_private_folder(folder /= part);
}

void write_private(const fs::path& top, const std::string& name, std::string_view bytes) {
  make_folders_for(top, name);
  const mode_t mask = umask(S_IRWXG | S_IRWXO);
  const Status status = to_status([&] { replace_file(top / name, bytes); });
  umask(mask);
  require(status);
}

bool is_incoming_folder(const fs::directory_entry& folder) {
  static const RE2 kName(R"(\.incoming-[A-Za-z0-9]{6})");
  static const RE2 kContents(R"(reserve|data|sources|(suite\.json|[0-9a-f]{16}\.bin)(\..*)?)");
  std::error_code error;
  return RE2::FullMatch(folder.path().filename().string(), kName) &&
         folder.symlink_status(error).type() == fs::file_type::directory &&
         std::ranges::all_of(fs::directory_iterator(folder, error), [](const auto& file) {
           return RE2::FullMatch(file.path().filename().string(), kContents);
         });
}

}  // namespace

CaptureFolder::CaptureFolder(const std::string& path)
    : path_(path.substr(0, std::max<size_t>(1, path.find_last_not_of('/') + 1))) {
  if (path.empty()) reject("--out: it must name a folder");
  std::error_code error;
  if (const fs::path parent = fs::path(path_).parent_path(); !parent.empty())
    fs::create_directories(parent, error);
  is_new_ = make_private_folder(path_);
  if (!fs::is_directory(path_, error)) reject("--out: {} is not a folder", path_);
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    reject("--out: another capture is writing to {}", path_);
  remove_killed_captures();
  if (fs::is_empty(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  read_index();
  std::string incoming = fs::absolute(path_) / ".incoming-XXXXXX";
  if (mkdtemp(incoming.data()) == nullptr) fail_io(path_, "write");
  incoming_ = incoming;

  // If this process is killed, the shell's input ends. The program may still be writing a file.
  auto [ours, theirs] = socket_pair();
  lifeline_ = std::move(ours);
  cleaner_.emplace(
      std::vector<std::string>{
          "/bin/sh", "-c",
          R"(trap '' TERM HUP; read line; for try in 1 2 3; do command -p rm -rf "$0"; done)",
          incoming_},
      Subprocess::Options{.descriptors = {theirs.get(), -1, -1}, .own_group = true});

  make_private_folder(incoming_data());
  const Descriptor reserve(
      open((incoming_ + "/" + kReserveName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  // The program is to run even where there is no room.
  std::ignore = posix_fallocate(reserve.get(), 0, kReservedBytes);
}

// Those whose cleaners died with them, as when the power fails.
void CaptureFolder::remove_killed_captures() const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, ignored)) {
    if (is_incoming_folder(entry)) fs::remove_all(entry, ignored);
  }
  clear_old_temporaries({path_ + "/" + kIndexName});
}

void CaptureFolder::read_index() {
  static const RE2 kLine(R"((-|[0-9a-f]{16}) (suite\.json|(?:data|sources)/.+))");
  const std::string index_path = path_ + "/" + kIndexName;
  if (file_size(index_path) >= 0) index_ = read_file(index_path, 64 * kMiB);
  std::map<std::string, std::set<std::string>> hashes;
  for (const std::string_view line : split(index_, "\n")) {
    std::string hash;
    std::string name;
    if (line.empty()) continue;
    if (!RE2::FullMatch(std::string(line), kLine, &hash, &name) || name.find("..") != name.npos)
      reject("{}: it is not a capture's, and would be overwritten; name another folder",
             index_path);
    hashes[name].insert(hash);
  }
  for (const auto& [name, known] : hashes) {
    const std::string file = path_ + "/" + name;
    if (const std::string now = known.contains("-") ? "" : hash_of_file(file);
        !now.empty() && !known.contains(now))
      reject("{}: it was edited after its capture, and would be lost; name another folder", file);
    earlier_.insert(name);
  }
  if (!earlier_.contains(kSuiteName) && fs::exists(fs::symlink_status(suite_path())))
    reject("{}: it was not captured, and would be overwritten; name another folder", suite_path());
}

CaptureFolder::~CaptureFolder() {
  std::error_code ignored;
  fs::remove_all(incoming_, ignored);
  // It goes only if it is empty.
  if (is_new_) rmdir(path_.c_str());
}

void CaptureFolder::keep_only(const std::set<std::string>& data_files) {
  std::error_code ignored;
  fs::remove(incoming_ + "/" + kReserveName, ignored);
  for (const fs::directory_entry& file : fs::directory_iterator(incoming_data(), ignored)) {
    if (!data_files.contains(file.path().filename())) fs::remove(file.path(), ignored);
  }
}

std::string CaptureFolder::read_data(const std::string& data_file) const {
  return read_file(incoming_data() / fs::path(data_file).filename(), INT64_MAX);
}

std::string CaptureFolder::add_data(std::string_view bytes) {
  std::string name = data_file_name(bytes);
  if (file_size(incoming_data() + "/" + name) < 0) write_private(incoming_data(), name, bytes);
  return name;
}

std::string CaptureFolder::data_path(const std::string& data_file, int64_t bytes) {
  std::string name = "data/" + fs::path(data_file).filename().string();
  if (file_size(incoming_ + "/" + name) == bytes) return name;
  std::string padded = read_data(data_file);
  padded.resize(bytes);
  return "data/" + add_data(padded);
}

std::string CaptureFolder::add_source(const std::string& name, std::string_view text) {
  std::string relative = "sources/" + name;
  if (file_size(incoming_ + "/" + relative) < 0) write_private(incoming_, relative, text);
  return relative;
}

int64_t CaptureFolder::write_suite(std::string_view text, std::set<std::string> used) {
  // The program has had time to change the folder.
  read_index();
  write_private(incoming_, kSuiteName, text);
  used.insert(kSuiteName);
  std::string index;
  std::vector<std::string> moved;
  int64_t bytes = 0;
  for (const std::string& name : used) {
    const std::string file = path_ + "/" + name;
    const std::string hash = hash_of_file(incoming_ + "/" + name);
    bytes += file_size(incoming_ + "/" + name);
    if (!earlier_.contains(name) && fs::exists(fs::symlink_status(file))) {
      // It is used as it is, and stays its owner's.
      if (hash_of_file(file) == hash) continue;
      reject("{}: it was not captured, and would be overwritten; name another folder", file);
    }
    index += fmt::format("{} {}\n", hash, name);
    moved.push_back(name);
  }
  // The suite goes last, and the index lists both captures meanwhile. So a kill leaves a suite that
  // works, and no file that the next capture does not know.
  std::ranges::stable_partition(moved, [](const std::string& name) { return name != kSuiteName; });
  write_private(path_, kIndexName, index + index_);
  for (const std::string& name : moved) {
    make_folders_for(path_, name);
    const std::string file = path_ + "/" + name;
    if (rename((incoming_ + "/" + name).c_str(), file.c_str()) != 0) fail_io(file, "write");
  }
  for (const std::string& name : earlier_) {
    if (used.contains(name)) continue;
    const fs::path file = path_ + "/" + name;
    if (unlink(file.c_str()) != 0 && errno != ENOENT) fail_io(file, "remove");
    rmdir(file.parent_path().c_str());
  }
  write_private(path_, kIndexName, index);
  return bytes;
}

}  // namespace lwstune::internal::inline capture
