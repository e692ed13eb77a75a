// Which of a case's programs are built or being built, and what their builds showed.
#pragma once

#include <unordered_map>

#include "workloads/workload.h"

namespace lwstune::internal::inline tuner {

class Programs {
 public:
  Programs(Workload& workload, const Space& space)
      : workload_(workload), space_(space), compilers_(workload.compilers()) {}

  size_t compilers() const { return compilers_; }
  size_t pending() const { return pending_; }
  size_t builds() const { return builds_; }
  double mean_build_seconds() const {
    return builds_ > 0 ? build_seconds_ / static_cast<double>(builds_) : 0;
  }

  enum class State { kUnbuilt, kPending, kBuilt, kFailed };
  State state(uint64_t program) const;
  State state(const Point& point) const;
  bool has_been_built(const Point& point) const { return state(point) >= State::kBuilt; }

  // Does nothing unless its program is unbuilt.
  void queue(const Point& point);
  struct Built {
    Point point;
    double seconds;
    double ratio_elsewhere;
  };
  // A build that has ended, or ends by the deadline.
  std::optional<Built> next(const Deadline& deadline);
  void cancel();

  // Why a candidate whose program has been built cannot run, if that is known without a launch.
  Trial failure_of(const Point& point) const;
  // Whether its local size is larger than any kernel built so far allows.
  bool looks_too_large(const Point& point) const;

  // A driver keeps much for each program. When many are loaded, this frees those that come last in
  // `ranking`, or are not in it.
  bool has_too_many() const;
  void release_slowest(const std::vector<Point>& ranking);

 private:
  struct Program {
    Point point;
    State state = State::kPending;
    Trial trial{};
  };

  Workload& workload_;
  const Space& space_;
  size_t compilers_;
  std::unordered_map<uint64_t, Program> programs_;
  size_t pending_ = 0;
  size_t loaded_ = 0;
  size_t builds_ = 0;
  double build_seconds_ = 0;
  size_t largest_group_ = 0;
};

}  // namespace lwstune::internal::inline tuner
