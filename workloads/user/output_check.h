// Checks a launch's outputs against given ones, or against those of a reference launch. A check
// must be able to fail, so a reference whose output proves nothing is refused.
#pragma once

#include <map>

#include "workloads/user/buffer_set.h"
#include "workloads/user/expected_output.h"

namespace lwstune::internal {

class OutputCheck {
 public:
  explicit OutputCheck(BufferSet& buffers) : buffers_(buffers) {}

  // For each written buffer. Empty `values` are left to the reference.
  void add(size_t buffer, Tolerance tolerance, std::vector<std::byte> values = {});
  bool needs_reference() const;

  struct Reference {
    ClRunner::Launch launch;  // it is kept
    std::string name;         // for messages
    bool may_mean_infinity = false;
  };
  // Returns warnings. Fails with kWrongOutput if the launch overruns, does not give the same output
  // a second time, or gives one that could not tell a right candidate from a wrong one.
  std::vector<std::string> learn(Reference reference);
  bool leaves_elements_unwritten() const;

  struct Verdict {
    Trial trial;
    // Of a wrong output.
    size_t buffer = 0;
    Mismatch mismatch{};
    // It agrees wherever the reference wrote, and writes more.
    bool only_writes_more = false;
  };
  Verdict check(const ClRunner::Launch& launch);

 private:
  struct Output {
    Tolerance tolerance;
    ExpectedOutput expected{};
    bool is_learned = false;
  };

  void expect(size_t buffer, std::vector<std::byte> values);
  Verdict compare();
  Verdict run_and_compare(const ClRunner::Launch& launch);
  void measure_rounding(const ClRunner::Launch& launch);
  void find_unwritten();
  std::vector<std::string> review() const;
  void require_repeatable();

  BufferSet& buffers_;
  std::map<size_t, Output> outputs_;
  Reference reference_;
  bool knows_rounding_ = false;
};

}  // namespace lwstune::internal
