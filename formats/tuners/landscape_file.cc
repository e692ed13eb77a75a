#include "formats/tuners/landscape_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/csv.h"
#include "base/error.h"
#include "base/files.h"
#include "base/gzip.h"
#include "formats/tuners/json_rows.h"
#include "formats/tuners/tuner_results.h"

namespace lwstune::internal {
namespace {

constexpr int64_t kMaxJsonLandscapeBytes = int64_t{1} << 30;

// A pipe cannot be looked into, so it has the lower limit.
int64_t size_limit_of(const Descriptor& file) {
  std::array<char, 4096> block;
  const ssize_t count = pread(file.get(), block.data(), block.size(), 0);
  const std::string_view start(block.data(), std::max<ssize_t>(count, 0));
  return is_gzip(start) || begins_json_object(start) ? kMaxJsonLandscapeBytes : kMaxCsvBytes;
}

}  // namespace

Landscape load_landscape(const std::string& path,
                         const std::function<void(const std::string&)>& warn) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) fail_io(path, "read");
  std::string text = read_all(file, path, size_limit_of(file));
  if (is_gzip(text)) text = gunzip(text, path, kMaxJsonLandscapeBytes);
  return parse_any_landscape(text, path, warn);
}

Landscape parse_any_landscape(const std::string& text, const std::string& path,
                              const std::function<void(const std::string&)>& warn,
                              AllFailed all_failed) {
  if (begins_json_object(text)) {
    const auto warn_of_file = [&](const std::string& message) { warn(path + ": " + message); };
    return in_context(path, [&] { return parse_tuner_results(text, warn_of_file, all_failed); });
  }
  if (std::ssize(text) > kMaxCsvBytes)
    reject("{}: unpacked, the file is larger than the limit of {} bytes", path, kMaxCsvBytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    reject("{}: it is in UTF-16; save it as UTF-8", path);
  return parse_landscape(text, path, all_failed);
}

}  // namespace lwstune::internal
