#include "capture/analysis/work_item.h"

#include <utility>

#include "base/error.h"

namespace lwstune::internal::inline capture {

bool WorkItem::start_pass() {
  if (has_grown_) accesses_.clear();
  return std::exchange(has_grown_, false);
}

void WorkItem::declare(uint64_t key, const AbstractValue& first, bool is_array) {
  Variable& variable = variables_[key];
  grow(variable.value.sources, first.sources);
  variable.value.ids = first.ids;
  // One that changes in a loop has its first value only once.
  variable.value.form = variable.value.sources.varies && !first.sources.varies ? key : first.form;
  variable.is_array = is_array;
  variable.depth = branches_.size();
}

AbstractValue WorkItem::load(const AbstractValue& address) {
  AbstractValue value{address.sources.without_pointers(), {}, form_of(form_of("*"), address.form)};
  for (const size_t arg : address.sources.buffers) {
    accesses_.push_back({arg, false, address, conditions_from(0)});
    value.sources.is_loaded = true;
  }
  for (const uint64_t key : address.sources.variables) {
    const Variable& variable = variables_.at(key);
    value.sources.add(variable.value.sources);
    if (variable.is_array && address.form == 0) value.sources.variables.insert(key);
    if (!variable.is_array && address.sources.variables.size() == 1) value.ids = variable.value.ids;
    value.form = address.form == 0 ? variable.value.form : form_of(value.form, variable.value.form);
  }
  return value;
}

void WorkItem::store(const AbstractValue& address, const AbstractValue& value) {
  if (!address.sources.is_pointer()) reject("it stores to memory that is no argument");
  for (const size_t arg : address.sources.buffers)
    accesses_.push_back({arg, true, address, conditions_from(0)});
  for (const uint64_t key : address.sources.variables) {
    Variable& variable = variables_.at(key);
    Sources gained = conditions_from(variable.depth);
    gained.add(address.sources.without_pointers());
    gained.add(value.sources);
    gained.varies = gained.varies || branches_.size() > variable.depth;
    grow(variable.value.sources, gained);
    // A store to a member leaves the others as they were.
    variable.value.ids = address.form == 0 ? value.ids : combine(",", variable.value, value).ids;
    variable.value.form = form_of(key, ++assignments_);
  }
}

size_t WorkItem::enter(uint64_t key) {
  branches_.push_back(&conditions_[key]);
  return branches_.size() - 1;
}

void WorkItem::add_condition(const AbstractValue& condition) {
  grow(*branches_.back(), condition.sources.without_pointers());
}

Sources WorkItem::jump_out_of(size_t depth) {
  Sources inner = conditions_from(depth);
  grow(*branches_.at(depth), inner);
  return inner;
}

Sources WorkItem::conditions_from(size_t depth) const {
  Sources all;
  for (size_t i = depth; i < branches_.size(); ++i) all.add(*branches_[i]);
  return all;
}

WorkItem::IdsByVariable WorkItem::ids_of(const std::vector<uint64_t>& keys) const {
  IdsByVariable ids;
  for (const uint64_t key : keys) ids[key] = variables_.at(key).value.ids;
  return ids;
}

WorkItem::IdsByVariable WorkItem::exchange_ids(const IdsByVariable& ids) {
  IdsByVariable earlier;
  for (const auto& [key, one] : ids)
    earlier[key] = std::exchange(variables_.at(key).value.ids, one);
  return earlier;
}

void WorkItem::join_ids(const IdsByVariable& other_path) {
  for (const auto& [key, other] : other_path) {
    Ids& own = variables_.at(key).value.ids;
    own = own & other;
  }
}

}  // namespace lwstune::internal::inline capture
