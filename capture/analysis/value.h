// What is known of a value in a kernel without running it.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace lwstune::internal::inline capture {

// What a value may depend on, or point into. These only ever grow as code is read.
struct Sources {
  bool is_loaded = false;          // it depends on data in a buffer or an image
  bool varies = false;             // within one work item, as a loop's counter does
  std::set<size_t> scalars{};      // the kernel's arguments by value that it depends on
  std::set<size_t> buffers{};      // the kernel's arguments that it may point into
  std::set<uint64_t> variables{};  // the private variables that it may point into

  bool is_pointer() const { return !buffers.empty() || !variables.empty(); }
  Sources without_pointers() const { return {is_loaded, varies, scalars}; }
  // Returns whether that was news.
  bool add(const Sources& other);
};

// The global ids that a value is sure to be made of, with a bit for each axis.
struct Ids {
  unsigned whole = 0;
  unsigned quotient = 0;
  unsigned remainder = 0;
  unsigned unscaled = 0;  // those that were only added

  // Whether it looks as if it differed between any two work items that differ on these axes.
  bool tell_apart(unsigned axes) const;
  Ids operator|(const Ids& other) const;
  Ids operator&(const Ids& other) const;
};

struct AbstractValue {
  Sources sources{};
  Ids ids{};
  uint64_t form = 0;  // a hash of its expression; within a work item, equal forms are equal values
};

uint64_t form_of(uint64_t first, uint64_t second);
uint64_t form_of(std::string_view word);

// The result of an operator, or of a function of this name that may lose any difference.
AbstractValue combine(std::string_view op, const AbstractValue& a, const AbstractValue& b = {});

}  // namespace lwstune::internal::inline capture
