#include "tuner/suite/recorder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/text.h"
#include "formats/landscape/landscape.h"
#include "formats/tuners/t4_writer.h"

namespace lwstune::internal::inline tuner {

bool RecordingFolders::empty() const { return std::ranges::all_of(folders, &std::string::empty); }

std::string RecordingFolders::file_of(Format format, const std::string& config_id) const {
  if (folders[format].empty()) return "";
  constexpr size_t kLongestName = 200;
  std::string name = config_id.substr(0, kLongestName);
  if (name != config_id) name += "_" + hash_text(config_id);
  return fmt::format("{}/{}.{}", folders[format], name, format == kCsv ? "csv" : "t4.json");
}

bool RecordingFolders::has(const std::string& config_id) const {
  return std::ranges::all_of(kFormats, [&](Format format) {
    return folders[format].empty() || file_size(file_of(format, config_id)) > 0;
  });
}

void RecordingFolders::write(const SearchProgress& search, const Case& tuned,
                             const DeviceId& device) const {
  if (const std::string file = file_of(kCsv, tuned.config_id); !file.empty()) {
    const RecordedCase about{.config_id = tuned.config_id,
                             .device = device.name,
                             .compute_units = static_cast<double>(device.compute_units),
                             .flops = tuned.work.flops,
                             .bytes = tuned.work.bytes};
    replace_file(file, format_landscape(landscape_of(search, about)));
  }
  if (const std::string file = file_of(kT4, tuned.config_id); !file.empty())
    replace_file(file, format_t4(search, tuned, device));
}

}  // namespace lwstune::internal::inline tuner
