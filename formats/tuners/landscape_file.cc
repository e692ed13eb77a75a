#include "formats/tuners/landscape_file.h"

#include "base/csv.h"
#include "base/error.h"
#include "base/read_text.h"
#include "base/text.h"
#include "formats/tuners/tuner_results.h"

namespace lwstune::internal::inline formats {

bool begins_json_object(std::string_view text) {
  text = trimmed(text);
  const bool is_comment = text.starts_with("//") || text.starts_with("/*");
  return text.starts_with('{') || (is_comment && text.find('{') != std::string_view::npos);
}

Landscape load_landscape(const std::string& path,
                         const std::function<void(const std::string&)>& warn) {
  constexpr int64_t kMaxJsonBytes = int64_t{1} << 30;
  return parse_any_landscape(read_text(path, kMaxJsonBytes), path, warn);
}

Landscape parse_any_landscape(std::string text, const std::string& path,
                              const std::function<void(const std::string&)>& warn,
                              AllFailed all_failed) {
  if (begins_json_object(text)) {
    const auto warn_of_file = [&](const std::string& message) { warn(path + ": " + message); };
    return in_context(
        path, [&] { return parse_tuner_results(std::move(text), warn_of_file, all_failed); });
  }
  if (std::ssize(text) > kMaxCsvBytes)
    reject("{}: the file is larger than the limit of {} bytes", path, kMaxCsvBytes);
  return parse_landscape(text, path, all_failed);
}

}  // namespace lwstune::internal::inline formats
