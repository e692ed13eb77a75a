// A captured program's text, as files that a suite can name.
#pragma once

#include "base/json.h"
#include "capture/journal/records.h"
#include "capture/suite/capture_folder.h"

namespace lwstune::internal::inline capture {

class CapturedSources {
 public:
  explicit CapturedSources(CaptureFolder& folder) : folder_(folder) {}

  // Writes the files, and gives a case's fields `source` and `options`. Adds each file,
  // the headers too, to `files`.
  Json describe(const ProgramText& program, const Site& site, std::set<std::string>& files);

 private:
  CaptureFolder& folder_;
  std::map<std::string, std::string> stems_;  // by a text's hash: the first kernel to come from it
};

}  // namespace lwstune::internal::inline capture
