// Times candidates on a board that helps another; see shared_builds.h.
#pragma once

#include "workloads/worker/remote.h"

namespace lwstune::internal::inline boards {

class HelperTimer {
 public:
  HelperTimer(RemoteWorkload& worker, const std::vector<CasePtr>& cases)
      : worker_(worker), cases_(cases) {}

  // The candidate's time over the control's. 0 after any failure, which is the lead's to judge.
  double ratio_of(const TimingRequest& request, const std::string& binary);

 private:
  double least_ns(const LaunchConfig& config);

  RemoteWorkload& worker_;
  const std::vector<CasePtr>& cases_;
  std::string open_;
  LaunchConfig control_;
  double control_ns_ = 0;
  int since_control_ = 0;  // candidates
};

}  // namespace lwstune::internal::inline boards
