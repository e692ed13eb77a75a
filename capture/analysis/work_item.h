// The state of a work item, as far as it is known without running it: its private variables, the
// branches that it is in, and the memory that it has reached.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/analysis/value.h"

namespace lwstune::internal::inline capture {

// A load from, or a store to, one of the kernel's arguments.
struct MemoryAccess {
  size_t arg;
  bool is_store;
  AbstractValue address;
  Sources condition;  // of the branches and loops around it
};

// The kernel is read again and again, until no variable gains a source. So a source that reaches a
// variable anywhere counts everywhere. Variables and branches have the same key in each pass.
class WorkItem {
 public:
  using IdsByVariable = std::map<uint64_t, Ids>;

  // Whether the last pass, if any, calls for another.
  bool start_pass();
  const std::vector<MemoryAccess>& accesses() const { return accesses_; }

  void declare(uint64_t key, const AbstractValue& first, bool is_array);
  static AbstractValue address_of(uint64_t key) { return {{.variables = {key}}}; }
  AbstractValue load(const AbstractValue& address);
  void store(const AbstractValue& address, const AbstractValue& value);

  // What runs until leave() depends on a condition. This gives the branch's depth.
  size_t enter(uint64_t key);
  void add_condition(const AbstractValue& condition);
  void leave() { branches_.pop_back(); }
  // A jump out of the branch at this depth: what is left of it now depends on the inner ones.
  Sources jump_out_of(size_t depth);

  IdsByVariable ids_of(const std::vector<uint64_t>& keys) const;
  // Gives those that the variables had.
  IdsByVariable exchange_ids(const IdsByVariable& ids);
  // Where two paths meet.
  void join_ids(const IdsByVariable& other_path);

 private:
  struct Variable {
    AbstractValue value;
    bool is_array = false;
    size_t depth = 0;  // of branches, where it is declared
  };

  void grow(Sources& sources, const Sources& more) { has_grown_ = sources.add(more) || has_grown_; }
  Sources conditions_from(size_t depth) const;

  std::map<uint64_t, Variable> variables_;
  std::map<uint64_t, Sources> conditions_;
  std::vector<Sources*> branches_;
  std::vector<MemoryAccess> accesses_;
  uint64_t assignments_ = 0;
  bool has_grown_ = true;
};

}  // namespace lwstune::internal::inline capture
