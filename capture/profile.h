// Where the device's time goes, over one or more runs of a program.
#pragma once

#include "capture/observer.h"

namespace lwstune::internal::inline capture {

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

  void add_run(const Observation& seen);
  // A reason why the profile is not whole.
  void add_gap(const std::string& reason);
  const std::vector<std::string>& gaps() const { return gaps_; }

  // Medians over the runs.
  ProgramCosts costs() const;
  // The most time first.
  std::vector<Row> rows() const;
  // In Google Benchmark's format, with a row for each run. `facts` are added to its context. If
  // there are gaps, a last row is an error that names them, which fails a comparison.
  std::string results(const std::map<std::string, std::string>& facts) const;

 private:
  std::map<std::string, Row> rows_;
  std::vector<std::string> gaps_;
  std::vector<ProgramCosts> runs_;
};

}  // namespace lwstune::internal::inline capture
