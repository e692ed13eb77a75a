#include "spec/expression/scope.h"

#include <algorithm>

namespace lwstune::internal::inline spec {

NameScope::NameScope(std::initializer_list<std::string> variables) {
  for (const std::string& name : variables) add_variable(name);
}

void NameScope::add_variable(const std::string& name, std::vector<double> choices, ValueKind kind) {
  define(name, std::make_shared<Node>(Node{.operation = Operation::kVariable,
                                           .kind = kind,
                                           .name = name,
                                           .place = variables_++,
                                           .choices = std::move(choices)}));
}

void NameScope::define(const std::string& name, Tree meaning) {
  std::erase_if(meanings_, [&](const auto& one) { return one.first == name; });
  meanings_.emplace_back(name, std::move(meaning));
}

Tree NameScope::find(std::string_view name) const {
  const auto found = std::ranges::find(meanings_, name, &std::pair<std::string, Tree>::first);
  return found == meanings_.end() ? nullptr : found->second;
}

std::vector<std::string> NameScope::names() const {
  std::vector<std::string> names;
  for (const auto& [name, meaning] : meanings_) {
    // The others only hold a place.
    if (name.find('.') == std::string::npos) names.push_back(name);
  }
  return names;
}

}  // namespace lwstune::internal::inline spec
