// One output of a user's kernel, and what each member of its elements must hold after a launch.
#pragma once

#include <deque>

#include "spec/kernel/kernel_arg.h"
#include "workloads/check/buffer_set.h"
#include "workloads/check/expected_output.h"
#include "workloads/check/summary.h"

namespace lwstune::internal::inline workloads {

// What a summed output of integers starts from. The usual poison is -1, which may well be a term.
Contents poison_for_sum(DataType type);

struct ComparedMember {
  Member member;                    // with its tolerance
  std::string name;                 // for messages
  std::vector<std::byte> before{};  // of a struct that is updated in place
  ExpectedOutput expected{};
};

class ComparedBuffer {
 public:
  struct Rule {
    ElementLayout element;  // members that are not checked are left out
    Tolerance tolerance;    // but for its share, which is each member's
    Comparison comparison = Comparison::kEach;
    // Of a sum: whether a launch may leave the end of the buffer unwritten.
    bool has_spare_room = false;
  };

  // Empty `values` are left to learn().
  ComparedBuffer(BufferSet& buffers, size_t index, Rule rule, std::vector<std::byte> values);

  size_t index() const { return index_; }
  Comparison comparison() const { return rule_.comparison; }
  bool is_learned() const { return is_learned_; }
  std::deque<ComparedMember>& parts() { return parts_; }
  const std::deque<ComparedMember>& parts() const { return parts_; }

  // The rest look at what the last launch has left.
  void learn(const std::string& reference_name);
  // The poison is also a value that a kernel may write, such as -1. So where the reference has left
  // some, a launch on another fill must tell what it has not written.
  bool may_be_partly_unwritten() const;
  void find_unwritten();

  // For each part, in the form that is compared.
  std::vector<Summary> observe();
  std::vector<Mismatch> compare();
  std::string describe(const ComparedMember& part, const Mismatch& mismatch) const;
  // However small an update is, no tolerance covers leaving it out.
  bool lacks_update() { return must_change_ && !buffers_.has_changed(index_); }

  // A part's values in `contents`.
  std::vector<std::byte> values_in(Bytes contents, const ComparedMember& part) const {
    return rule_.element.gather(part.member, contents);
  }

 private:
  std::vector<std::byte> written_part();
  std::vector<Summary> summarise(std::vector<std::byte> contents) const;
  void expect(std::vector<std::byte> contents, bool differs_from_initial);
  void require_whole_sum(const std::string& reference_name);
  bool holds_fill(Bytes element, std::byte fill) const;
  int64_t count_filled(Bytes contents, std::byte fill) const;

  BufferSet& buffers_;
  size_t index_;
  Rule rule_;
  std::deque<ComparedMember> parts_;
  bool is_learned_;
  bool must_change_ = false;  // where an output could agree by staying as it was
  // Of a sorted output, whose unwritten elements have no place to look for them.
  int64_t unwritten_elements_ = 0;
  int64_t elements_like_second_fill_ = 0;
};

// What find_unwritten() must follow a launch on.
constexpr std::byte kSecondPoison{0x5a};

}  // namespace lwstune::internal::inline workloads
