// Checks a launch's outputs against given ones, or against those of a reference launch. A check
// must be able to fail, so a reference whose output proves nothing is refused.
#pragma once

#include <deque>
#include <map>

#include "base/error.h"
#include "workloads/check/compared_buffer.h"

namespace lwstune::internal::inline workloads {

class OutputCheck {
 public:
  explicit OutputCheck(BufferSet& buffers) : buffers_(buffers) {}

  BufferSet& buffers() { return buffers_; }

  // For each output that is compared. Empty `values` are left to the reference.
  void add(size_t buffer, ComparedBuffer::Rule rule, std::vector<std::byte> values = {});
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
  // Of the outputs that were learned. Empty until then.
  const std::string& learned_hash() const { return learned_hash_; }

  struct Verdict {
    Trial trial;
    // Of a wrong output.
    size_t buffer = 0;
    ComparedMember* part = nullptr;
    Mismatch mismatch{};
    // It agrees wherever the reference wrote, and writes more.
    bool only_writes_more = false;

    bool looks_like_rounding() const;
    bool errs_like(const Verdict& other) const {
      return part != nullptr && part == other.part &&
             mismatch.is_like(other.mismatch, part->member.tolerance.value_or(0));
    }
  };
  Verdict check(const BufferLaunch& launch);
  // See BufferSet::run_between_fences(). A sum may be rounded otherwise at another alignment.
  Trial check_between_fences(const BufferLaunch& launch);
  // Quicker: it takes the inputs to be as they should, and looks only at the outputs.
  Verdict check_again(const BufferLaunch& launch, const Background& background);
  // The same for up to `launches` in a burst, on the usual background.
  Verdict check_burst(const BufferLaunch& launch, int launches);

 private:
  Verdict compare();
  Verdict compare_unless_seen();
  Verdict run_and_compare(const BufferLaunch& launch);
  Verdict compare_allowing_rounding(const BufferLaunch& launch,
                                    const std::function<Verdict()>& run);
  void measure_rounding(const BufferLaunch& launch, bool of_learned);
  std::string digest(bool only_learned = false);
  std::vector<std::string> review() const;
  void require_repeatable();

  BufferSet& buffers_;
  std::deque<ComparedBuffer> outputs_;
  Reference reference_;
  bool knows_rounding_ = false;
  std::string learned_hash_;
  std::string right_digest_;  // of the last outputs that check_again() found right
};

}  // namespace lwstune::internal::inline workloads
