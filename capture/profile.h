// Where the device's time goes, over one or more runs of a program.
#pragma once

#include "capture/observer.h"

namespace lwstune::internal {

class Profile {
 public:
  // Launches of one build of a kernel with one global and local size.
  struct Row {
    struct Run {
      size_t process;
      uint64_t launches;
      uint64_t timed;
      double typical_ns;  // of one launch; 0 where none was timed
      double total_ns;
    };
    // It has no hash, so that it is the same after a change to the source or the options.
    std::string name;
    std::string kernel;  // with a number, if other builds of it have the same sizes
    std::string global;
    std::string local;
    DeviceNames device;
    std::vector<Run> runs{};

    // Medians over the runs.
    double launches() const;
    double typical_ns() const;
    double total_ns() const;
  };

  void add_run(const std::vector<SeenSite>& sites);

  // The most time first.
  std::vector<Row> rows() const;
  // In Google Benchmark's format, with a row for each run. `facts` are added to its context.
  std::string results(const std::map<std::string, std::string>& facts) const;

 private:
  std::map<std::string, Row> rows_;
  size_t runs_ = 0;
};

}  // namespace lwstune::internal
