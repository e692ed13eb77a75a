// The names that an expression may use.
#pragma once

#include <initializer_list>

#include "spec/expression/tree.h"

namespace lwstune::internal::inline spec {

class NameScope {
 public:
  NameScope(std::initializer_list<std::string> variables = {});

  // Variables take places in the order in which they are added. With `choices`, a variable's value
  // is a place among them.
  void add_variable(const std::string& name, std::vector<double> choices = {},
                    ValueKind kind = ValueKind::kWhole);
  // A name hides any earlier one like it.
  void define(const std::string& name, Tree meaning);

  // Null for an unknown name.
  Tree find(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  std::vector<std::pair<std::string, Tree>> meanings_;
  size_t variables_ = 0;
};

}  // namespace lwstune::internal::inline spec
