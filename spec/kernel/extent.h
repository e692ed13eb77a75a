// A global size, a local size or a count, as a function of a family's sizes.
#pragma once

#include "spec/expression/tree.h"

namespace lwstune::internal::inline spec {

class Extent {
 public:
  // Its variables are the sizes.
  explicit Extent(Tree tree);

  const Tree& tree() const { return tree_; }
  bool is_constant() const { return is_constant_; }

  // 0 unless it is a positive whole number.
  size_t at(std::span<const int64_t> sizes) const {
    if (is_constant_) return constant_;
    if (factor_ == 0 || sizes[place_] < 0 || sizes[place_] > INT32_MAX) return by_tree(sizes);
    return (static_cast<uint32_t>(sizes[place_]) + addend_) / divisor_ * size_t{factor_};
  }

 private:
  size_t by_tree(std::span<const int64_t> sizes) const;

  Tree tree_;
  bool is_constant_ = tree_->operation == Operation::kConstant;
  size_t constant_ = 0;
  // Most are (size + addend) / divisor * factor, which is far quicker than the tree. The factor is
  // 0 for any other.
  size_t place_ = 0;
  uint32_t addend_ = 0;
  uint32_t divisor_ = 1;
  uint32_t factor_ = 0;
};

}  // namespace lwstune::internal::inline spec
