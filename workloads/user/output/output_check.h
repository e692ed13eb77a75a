// Checks a launch's outputs against given ones, or against those of a reference launch. A check
// must be able to fail, so a reference whose output proves nothing is refused.
#pragma once

#include <map>

#include "workloads/user/output/buffer_set.h"
#include "workloads/user/output/summary.h"

namespace lwstune::internal {

// What a summed output of integers starts from. The usual poison is -1, which may well be a term.
Contents poison_for_sum(DataType type);

class OutputCheck {
 public:
  explicit OutputCheck(BufferSet& buffers) : buffers_(buffers) {}

  struct Rule {
    Tolerance tolerance;
    Comparison comparison = Comparison::kEach;
    // Of a sum: whether a launch may leave the end of the buffer unwritten.
    bool has_spare_room = false;
  };
  // For each output that is compared. Empty `values` are left to the reference.
  void add(size_t buffer, Rule rule, std::vector<std::byte> values = {});
  // Whether the last launch changed any of them.
  bool any_written();
  bool needs_reference() const;

  struct Reference {
    BufferLaunch launch;  // it is kept
    std::string name;     // for messages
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
  Verdict check(const BufferLaunch& launch);

 private:
  struct Output {
    Rule rule;
    ExpectedOutput expected{};
    bool is_learned = false;
    bool must_change = false;  // where an output could agree by staying as it was
  };

  void expect(size_t buffer, Summary summary);
  std::vector<std::byte> written_part(size_t buffer);
  Summary observe(size_t buffer);
  Verdict compare();
  Verdict run_and_compare(const BufferLaunch& launch);
  void measure_rounding(const BufferLaunch& launch);
  void find_unwritten();
  void require_whole_sum(size_t buffer);
  std::vector<std::string> review() const;
  void require_repeatable();

  BufferSet& buffers_;
  std::map<size_t, Output> outputs_;
  Reference reference_;
  bool knows_rounding_ = false;
};

}  // namespace lwstune::internal
