// What the fake driver does, read from the JSON in LWSTUNE_FAKE when a context is made:
//
//   ns       the time of a launch (100000)
//   spread   each candidate takes up to this share longer, by a hash of its key and `landscape`
//   noise    the standard deviation of a sample, as a share; `spikes` is the share that take 3x
//   ramp     the clock rises from half speed over this many samples
//   drop_at  the clock loses 30% at this sample
//   sleep    launches really take their time
//   clock    launches take their time, and the driver does not declare its times simulated. They
//            are "true", "counter" (2 and 3), "constant" (1 us), "slow" (a thousandth) or "fast"
//            (a hundred times); `lies_from` is the first sample for which they are not true
//   wait_ms  clFinish takes this long, as on a busy host
//   ends_at  the driver ends this launch of a context, counted from 1
//   hangs_at the launch of a context's Nth different candidate hangs, counting over all cases
//   group_limit  CL_KERNEL_WORK_GROUP_SIZE (256)
//   memory_kib   the device's memory (256 MiB)
//   embedded     the embedded profile: its compiler refuses 64-bit integers
//   no_device    the platform has no device
//   build_ms a build takes this long, and logs "compiling" for each millisecond
//   driver   the driver's version; `device_version` is the device's own version string
//   log      a file that gets a line for each build and launch
//   rules    [{"when": [words], "ns": time, "fault": name}]; the first whose words are all in the
//            key applies. A key is like "direct VEC=16 ITEMS=2 lws=64 bytes=4096".
//
// The faults of a build are build, build_crash, build_hang and build_hog, which holds 256 MiB for a
// second. Those of a launch are refuse, hang, crash, exit, overrun, corrupt_input, nothing, wrong,
// ended (with the right output, and a negative status), zero_events, reversed_events and
// missing_events.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace fake {

struct Rule {
  std::vector<std::string> when;
  double ns = 0;
  std::string fault;
};

class Script {
 public:
  static Script from_environment();

  std::string fault(const std::string& key) const;
  // Without noise or drift.
  double true_ns(const std::string& key) const;

  // A sample is everything up to a clFinish.
  void next_sample();
  double samples() const { return samples_; }
  double ns(const std::string& key) const { return true_ns(key) * factor_; }

  // With "log_cores", a line ends with the mask of the first 32 cores that its thread may use.
  void log(const std::string& line) const;

  std::string driver;
  std::string device_version;
  bool sleep = false;
  int build_ms = 0;
  std::string clock;
  int lies_from = 0;
  int wait_ms = 0;
  int ends_at = 0;
  size_t hangs_at = 0;
  size_t group_limit = 0;
  uint64_t memory_kib = 0;
  bool embedded = false;
  bool no_device = false;

 private:
  const Rule* rule_for(const std::string& key) const;

  std::vector<Rule> rules_;
  std::string log_;
  bool log_cores_ = false;
  std::string landscape_;
  double ns_ = 0;
  double spread_ = 0;
  double noise_ = 0;
  double spikes_ = 0;
  double ramp_ = 0;
  double drop_at_ = 0;
  double samples_ = 0;
  double factor_ = 1;
  std::mt19937_64 random_;
};

}  // namespace fake
