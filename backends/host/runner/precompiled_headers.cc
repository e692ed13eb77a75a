#include "backends/host/runner/precompiled_headers.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "backends/host/runner/build_folder.h"
#include "base/error.h"
#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"

namespace lwstune::internal::inline backends {
namespace {

namespace fs = std::filesystem;

// Less is parsed sooner than it is loaded.
constexpr size_t kLeastHeaderBytes = 128 * kKiB;
// Short headers after the large ones save nothing, and are the likeliest to follow a parameter.
constexpr size_t kUnwantedTailBytes = 8 * kKiB;
// One takes up to 100 MB, in a folder that may be in memory.
constexpr size_t kMostHeaders = 12;
constexpr uintmax_t kLeastFreeBytes = 1024 * kMiB;

// A header's name is the hash of its options, the length of its text, and that text's hash.
std::string header_name(const std::string& stem, const PreprocessedUnit& unit, size_t bytes) {
  return fmt::format("{}-{}-{}.h", stem, bytes,
                     hash_text(std::string_view(unit.text).substr(0, bytes)));
}

std::vector<fs::path> compiled_headers(const std::string& folder) {
  std::vector<fs::path> headers;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".gch") headers.push_back(fs::path(entry).replace_extension());
  }
  return headers;
}

PrecompiledHeader longest_match(const std::vector<fs::path>& headers, const std::string& stem,
                                const PreprocessedUnit& unit) {
  PrecompiledHeader best;
  for (const fs::path& header : headers) {
    const size_t bytes = parse_integer(split(header.filename().string(), "-").at(1));
    if (bytes > best.bytes && std::ranges::binary_search(unit.cuts, bytes) &&
        header == header_name(stem, unit, bytes))
      best = {header, bytes};
  }
  return best;
}

// The last cut that it has in common with the unit before it. A header costs more than two builds,
// which a baseline and its reference would not repay.
size_t shared_cut(const std::string& stem, const PreprocessedUnit& unit) {
  constexpr off_t kUnitsForAHeader = 3;
  const std::string_view own = std::string_view(unit.text).substr(0, unit.cuts.back());
  const std::string last = stem + ".last";
  const std::string earlier = file_size(last) < 0 ? "" : read_file(last, INT64_MAX);
  put_build_file(last, own);
  // It has a byte for each.
  const Descriptor tally(open((stem + ".tally").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC,
                              S_IRUSR | S_IWUSR));
  if (!write_all(tally.get(), ".") || lseek(tally.get(), 0, SEEK_CUR) < kUnitsForAHeader) return 0;
  const size_t shared = std::ranges::mismatch(own, earlier).in1 - own.begin();
  const auto after = std::ranges::upper_bound(unit.cuts, shared);
  return after == unit.cuts.begin() ? 0 : *(after - 1);
}

}  // namespace

PrecompiledHeader header_for(const PreprocessedUnit& unit, const std::string& options,
                             const std::string& build_folder, const CompileHeader& compile) {
  if (unit.cuts.empty() || unit.cuts.back() < kLeastHeaderBytes) return {};
  const std::string folder = build_folder + "/headers";
  fs::create_directories(folder);
  const std::string stem = folder + "/" + hash_text(options);
  const std::vector<fs::path> headers = compiled_headers(folder);
  PrecompiledHeader best = longest_match(headers, stem, unit);
  if (unit.cuts.back() < best.bytes + kLeastHeaderBytes || headers.size() >= kMostHeaders ||
      fs::space(folder).available < kLeastFreeBytes)
    return best;
  const size_t shared = shared_cut(stem, unit);
  const size_t least = best.bytes + kLeastHeaderBytes;
  if (shared < least) return best;
  const size_t cut =
      *std::ranges::lower_bound(unit.cuts, std::max(least, shared - kUnwantedTailBytes));
  const std::string path = header_name(stem, unit, cut);
  const Descriptor lock = open_lock(path + ".lock");
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 || fs::exists(path + ".failed")) return best;
  if (fs::exists(path + ".gch")) return {path, cut};
  put_build_file(path, std::string_view(unit.text).substr(0, cut));
  if (!compile(path, path + ".new")) {
    put_build_file(path + ".failed", "");
    return best;
  }
  fs::rename(path + ".new", path + ".gch");
  return {path, cut};
}

}  // namespace lwstune::internal::inline backends
