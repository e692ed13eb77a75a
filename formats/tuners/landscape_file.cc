#include "formats/tuners/landscape_file.h"

#include "base/csv.h"
#include "base/error.h"
#include "base/read_text.h"
#include "formats/tuners/json_rows.h"
#include "formats/tuners/tuner_results.h"

namespace lwstune::internal {

Landscape load_landscape(const std::string& path,
                         const std::function<void(const std::string&)>& warn) {
  constexpr int64_t kMaxJsonBytes = int64_t{1} << 30;
  return parse_any_landscape(read_text(path, kMaxJsonBytes), path, warn);
}

Landscape parse_any_landscape(const std::string& text, const std::string& path,
                              const std::function<void(const std::string&)>& warn,
                              AllFailed all_failed) {
  if (begins_json_object(text)) {
    const auto warn_of_file = [&](const std::string& message) { warn(path + ": " + message); };
    return in_context(path, [&] { return parse_tuner_results(text, warn_of_file, all_failed); });
  }
  if (std::ssize(text) > kMaxCsvBytes)
    reject("{}: the file is larger than the limit of {} bytes", path, kMaxCsvBytes);
  return parse_landscape(text, path, all_failed);
}

}  // namespace lwstune::internal
