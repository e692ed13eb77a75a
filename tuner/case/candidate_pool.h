#pragma once

#include <optional>

#include "workloads/workload.h"

namespace lwstune::internal {

// A case's candidates, and which of their programs have been built.
class CandidatePool {
 public:
  explicit CandidatePool(Workload& workload);

  const std::vector<LaunchConfig>& all() const { return space_.candidates; }
  const LaunchConfig& operator[](size_t i) const { return space_.candidates[i]; }
  size_t size() const { return space_.candidates.size(); }
  const std::vector<LaunchConfig>& copies() const { return space_.copies; }

  // Asks the workload, which may put another candidate in the first one's place.
  size_t settle_default();

  bool is_built(size_t i) const { return programs_[program_of_[i]].built.has_value(); }

  size_t program_of(size_t i) const { return program_of_[i]; }
  // The programs with the next value up or down of one parameter, each at its local size that is
  // most like this candidate's.
  std::vector<size_t> steps_from(size_t i) const;

  // Builds the programs of the first of `wanted`, as many as can be built at once. Returns how
  // many.
  size_t build(const std::vector<size_t>& wanted) { return build(wanted, space_.parallel_builds); }
  // Likewise, until a whole round has been built for this case.
  void fill_first_round(const std::vector<size_t>& wanted) {
    build(wanted, space_.parallel_builds - static_cast<ptrdiff_t>(builds_));
  }

  // Why a built candidate cannot run, if that is known without launching it.
  Trial obstacle(size_t i) const;
  // Whether the local size is larger than any kernel built so far allows.
  bool looks_too_large(size_t i) const;

  // The wall time of a program's build, when several are built at once.
  double seconds_per_build() const {
    return builds_ > 0 ? build_seconds_ / static_cast<double>(builds_) : 0;
  }
  int parallel_builds() const { return space_.parallel_builds; }
  size_t builds() const { return builds_; }
  size_t programs() const { return programs_.size(); }

 private:
  struct Program {
    std::optional<Trial> built;
  };

  size_t build(const std::vector<size_t>& wanted, ptrdiff_t most);

  Workload& workload_;
  SearchSpace space_;
  std::vector<size_t> program_of_;
  std::vector<Program> programs_;
  size_t largest_group_ = 0;
  size_t builds_ = 0;
  double build_seconds_ = 0;
};

}  // namespace lwstune::internal
