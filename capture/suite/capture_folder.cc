#include "capture/suite/capture_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"

namespace lwstune::internal {
namespace {

namespace fs = std::filesystem;

// A line for each file of the capture: its hash, or "-" for data, and its name.
constexpr const char* kIndexName = ".captured";
constexpr const char* kSuiteName = "suite.json";
// So that a disk that the data fills still takes the suite.
constexpr const char* kReserveName = "reserve";
constexpr int64_t kReservedBytes = 256 * kKiB;

bool is_data(std::string_view name) { return name.starts_with("data/"); }

// Empty for a file that is not there.
std::string hash_of_file(const std::string& path) {
  return file_size(path) < 0 ? "" : hash_text(read_file(path, INT64_MAX));
}

void make_private_folder(const std::string& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_io(path, "create");
}

}  // namespace

CaptureFolder::CaptureFolder(const std::string& path)
    : path_(path.substr(0, std::max<size_t>(1, path.find_last_not_of('/') + 1))) {
  if (path.empty()) reject("--out: it must name a folder");
  std::error_code error;
  if (const fs::path parent = fs::path(path_).parent_path(); !parent.empty())
    fs::create_directories(parent, error);
  make_private_folder(path_);
  if (!fs::is_directory(path_, error)) reject("--out: {} is not a folder", path_);
  if (fs::is_empty(path_, error)) fs::permissions(path_, fs::perms::owner_all, error);
  read_index();
  std::string incoming = fs::absolute(path_) / ".incoming-XXXXXX";
  if (mkdtemp(incoming.data()) == nullptr) fail_io(path_, "write");
  incoming_ = incoming;
  const Descriptor reserve(
      open((incoming_ + "/" + kReserveName).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  // The program is to run even where there is no room.
  std::ignore = posix_fallocate(reserve.get(), 0, kReservedBytes);
}

void CaptureFolder::read_index() {
  const std::string index_path = path_ + "/" + kIndexName;
  const std::string index = file_size(index_path) < 0 ? "" : read_file(index_path, 64 * kMiB);
  for (std::string_view line : split(index, "\n")) {
    const std::string_view hash = take_until(line, ' ');
    const bool is_own = line == kSuiteName || is_data(line) || line.starts_with("sources/");
    if (!is_own || line.find("..") != line.npos) continue;
    const std::string file = fmt::format("{}/{}", path_, line);
    if (const std::string now = is_data(line) ? "" : hash_of_file(file);
        !now.empty() && now != hash)
      reject("{}: it was edited after its capture, and would be lost; name another folder", file);
    made_.emplace(line);
  }
  if (!made_.contains(kSuiteName) && file_size(suite_path()) >= 0)
    reject("{}: it was not captured, and would be overwritten; name another folder", suite_path());
  used_ = made_;
}

CaptureFolder::~CaptureFolder() {
  std::error_code ignored;
  fs::remove_all(incoming_, ignored);
  for (const std::string& name : made_) {
    if (used_.contains(name)) continue;
    const fs::path file = path_ + "/" + name;
    fs::remove(file, ignored);
    // It goes only if it is empty.
    if (name != kSuiteName) rmdir(file.parent_path().c_str());
  }
}

void CaptureFolder::keep_only(const std::set<std::string>& incoming_files) {
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(incoming_, ignored)) {
    if (!incoming_files.contains(file.path().filename())) fs::remove(file.path(), ignored);
  }
}

void CaptureFolder::write(const std::string& name, std::string_view bytes) {
  const std::string file = path_ + "/" + name;
  make_private_folder(fs::path(file).parent_path());
  const mode_t mask = umask(S_IRWXG | S_IRWXO);
  const Status status = to_status([&] { replace_file(file, bytes); });
  umask(mask);
  require(status);
  made_.insert(name);
}

std::string CaptureFolder::add_data(const std::string& incoming_file, int64_t bytes) {
  std::string name = "data/" + fs::path(incoming_file).filename().string();
  const std::string from = incoming_ + name.substr(name.find('/'));
  const std::string file = path_ + "/" + name;
  if (file_size(from) >= 0) {
    make_private_folder(path_ + "/data");
    if (rename(from.c_str(), file.c_str()) != 0) fail_io(file, "write");
    made_.insert(name);
  }
  if (file_size(file) == bytes) return name;
  std::string padded = read_file(file, bytes);
  padded.resize(bytes);
  name = fmt::format("data/{}.bin", hash_text(padded));
  write(name, padded);
  return name;
}

std::string CaptureFolder::add_source(const std::string& name, std::string_view text) {
  std::string relative = "sources/" + name;
  make_private_folder(path_ + "/sources");
  if (hash_of_file(path_ + "/" + relative) != hash_text(text)) write(relative, text);
  return relative;
}

int64_t CaptureFolder::write_suite(std::string_view text, const std::set<std::string>& used) {
  std::string index = fmt::format("{} {}\n", hash_text(text), kSuiteName);
  auto bytes = static_cast<int64_t>(text.size());
  for (const std::string& name : used) {
    const std::string file = path_ + "/" + name;
    index += fmt::format("{} {}\n", is_data(name) ? "-" : hash_of_file(file), name);
    bytes += file_size(file);
  }
  write(kSuiteName, text);
  used_ = used;
  used_.insert({kSuiteName, kIndexName});
  write(kIndexName, index);
  return bytes;
}

}  // namespace lwstune::internal
