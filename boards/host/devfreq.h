// The clocks of the GPU and the memory, which Linux describes under class/devfreq.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lwstune::internal::inline boards {

class Devfreq {
 public:
  explicit Devfreq(const std::string& sysfs);

  // For the context of results: each part's governor, clock, and the range that it may move in.
  std::map<std::string, std::string> facts() const;
  // One for each clock that its governor may move, or holds low.
  std::vector<std::string> warnings(bool with_gpu) const;
  // Whether any upper limit is below the highest that it has been seen at.
  bool limit_has_fallen();

 private:
  struct Domain {
    std::string folder;
    bool is_gpu;  // else the memory
    int64_t highest_limit_hz = 0;
  };

  std::vector<Domain> domains_;
};

// Whether a governor of cpufreq or devfreq keeps its clock where the user wants it.
bool is_steady_governor(const std::string& governor);

}  // namespace lwstune::internal::inline boards
