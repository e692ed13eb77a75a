// Makes a suite of what the library captured. Each case is run once, so that the suite holds only
// cases that work.
#pragma once

#include "capture/observer.h"
#include "capture/suite/capture_folder.h"

namespace lwstune::internal::inline capture {

struct CaptureReport {
  struct Row {
    const SeenSite* seen;
    bool is_case = false;
    // Why it is no case, or why its case keeps its local size. Empty where that is searched.
    std::string reason{};
  };
  std::vector<Row> rows;
  int64_t bytes = 0;  // 0 if there was no case to write
  std::vector<std::string> warnings;
};

// Once `should_hurry` is true, the cases that are left are written without being run.
CaptureReport write_capture(const Observation& seen, const std::string& program_name,
                            CaptureFolder& folder, const std::function<bool()>& should_hurry);

}  // namespace lwstune::internal::inline capture
