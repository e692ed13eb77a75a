// The files in which `tune` records each case's trials.
#pragma once

#include <array>
#include <string>

#include "workloads/case.h"
#include "workloads/replay/recording.h"

namespace lwstune::internal::inline tuner {

// A folder for each format. A format whose folder is empty is not written.
struct RecordingFolders {
  enum Format : size_t { kCsv, kT4 };
  static constexpr std::array kFormats{kCsv, kT4};

  bool empty() const;
  // Empty for a format that is not written.
  std::string file_of(Format format, const std::string& config_id) const;
  // Whether all of a case's files are there.
  bool has(const std::string& config_id) const;
  void write(const SearchProgress& search, const Case& tuned, const DeviceId& device) const;

  std::array<std::string, kFormats.size()> folders{};
};

}  // namespace lwstune::internal::inline tuner
