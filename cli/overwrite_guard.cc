#include "cli/overwrite_guard.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/journal.h"

namespace lwstune::cli {
namespace {

using namespace internal;

// Each format shows itself at its start or its end, and a tensor may be gigabytes long.
constexpr int64_t kSniffedBytes = 1 << 20;

// The same for every name of a file, even of one that is yet to be made. Empty for a pipe or a
// device, where nothing can be lost.
std::string file_identity(const std::string& path) {
  if (path.empty() || is_special_file(path)) return "";
  if (struct stat info{}; stat(path.c_str(), &info) == 0)
    return fmt::format("{}:{}", info.st_dev, info.st_ino);
  std::error_code error;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(real_path(path), error),
                                           error);
}

// In lower case and with only printable ASCII, so that layout and encoding do not matter.
std::string sniffed_text(const std::string& path) {
  const int64_t size = file_size(path);
  if (std::error_code error; size <= 0 || !std::filesystem::is_regular_file(path, error)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string text(std::min(size, 2 * kSniffedBytes), '\0');
  const int64_t head = std::min(size, kSniffedBytes);
  const int64_t tail = std::ssize(text) - head;
  file.read(text.data(), head).seekg(size - tail).read(text.data() + head, tail);
  std::erase_if(text, [](unsigned char c) { return c <= ' ' || c > '~'; });
  return lowercase(text);
}

// By its marks, not by parsing it: a damaged file can still be mended.
FileKind kind_of_file(const std::string& path) {
  const std::string text = sniffed_text(path);
  const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
  if (text.starts_with("<!doctypehtml")) return FileKind::kOther;
  // Keys are sorted, so a database that is cut short has lost its "format".
  const bool has_entries = has(R"("source_hash":)") && (has(R"("entries":)") || has(R"("entry":)"));
  if (has(R"("format":"lwstune-db)") || text.starts_with(R"({"devices":)") ||
      has(R"("devices":[{"backend":)") || has(R"({"database":{"hash":)") || has_entries) {
    return FileKind::kDatabase;
  }
  if (has(R"("benchmarks":[)")) return FileKind::kResults;
  if (has(R"("cases":[)") || has(R"("kernelspecification":{)")) return FileKind::kSuite;
  if (has(R"("tune_params_keys":[)")) return FileKind::kTunerCache;
  if (has(R"("results":[)") && has(R"("invalidity":)")) return FileKind::kT4;
  const bool has_times = has(",time_ms") || has(";time_ms") || has("time_ms,") || has("time_ms;");
  return has_times && !has("real_time") ? FileKind::kLandscape : FileKind::kOther;
}

const char* kind_text(FileKind kind) {
  if (kind == FileKind::kDatabase) return "a tuning database, or part of one";
  if (kind == FileKind::kResults) return "a results file";
  if (kind == FileKind::kT4) return "a file of T4 results";
  if (kind == FileKind::kTunerCache) return "a cache file of Kernel Tuner's";
  return kind == FileKind::kSuite ? "a suite" : "a landscape";
}

}  // namespace

OverwriteGuard::OverwriteGuard(const std::vector<std::string>& inputs) {
  for (const std::string& input : std::set(inputs.begin(), inputs.end()))
    inputs_.insert(file_identity(input));
  inputs_.erase("");
}

void OverwriteGuard::check(const std::string& output, FileKind kind) const {
  if (inputs_.contains(file_identity(output)))
    reject("{}: it is an input too, and would be overwritten", output);
  if (const std::string owner = journal_owner(output);
      !owner.empty() && kind_of_file(owner) == FileKind::kDatabase) {
    reject("{}: it is the journal of {}, and would be overwritten", output, owner);
  }
  if (const FileKind found = kind_of_file(output); found != FileKind::kOther && found != kind)
    reject("{}: it is {}, and would be overwritten", output, kind_text(found));
}

std::vector<std::string> inputs_of(const WorkOptions& work, const std::vector<CasePtr>& cases) {
  std::vector<std::string> inputs{work.farm.value_or(""), work.ssh_config, work.bundle};
  const auto add_files_of = [&](const std::vector<CasePtr>& some) {
    for (const CasePtr& one : some) std::ranges::copy(one->files(), std::back_inserter(inputs));
  };
  for (const std::string& suite : work.selection.suites) {
    if (std::ranges::count(built_in_suites(), suite, &BuiltInSuite::name) > 0) continue;
    inputs.push_back(suite);
    // The files of the cases that are left out are the user's too. A pipe cannot be read again.
    const bool leaves_some_out = !work.selection.filter.empty() || !work.selection.shard.empty();
    if (std::error_code error; leaves_some_out && std::filesystem::is_regular_file(suite, error))
      add_files_of(select_cases({.suites = {suite}}));
  }
  add_files_of(cases);
  return inputs;
}

void check_output(const std::string& output, FileKind kind,
                  const std::vector<std::string>& inputs) {
  OverwriteGuard(inputs).check(output, kind);
  check_writable(output);
}

}  // namespace lwstune::cli
