#include <array>

#include "kernels/core/error.h"
#include "kernels/core/text.h"
#include "kernels/problem.h"

namespace lwstune::internal {

// Each name is a folder that defines <name>_def(). BUILD has the same list.
#define LWSTUNE_OPS(X)  \
  X(channel_shuffle)    \
  X(convert_fc_weights) \
  X(flatten)            \
  X(flip_weights)       \
  X(im2col)

#define LWSTUNE_DECLARE(name) const OpDef& name##_def();
LWSTUNE_OPS(LWSTUNE_DECLARE)

std::span<const OpDef* const> all_ops() {
#define LWSTUNE_ADDRESS(name) &name##_def(),
  static const std::array ops{LWSTUNE_OPS(LWSTUNE_ADDRESS)};
  return ops;
}

const OpDef& op_named(std::string_view name) {
  const std::string wanted = lowercase(trimmed(name));
  std::vector<std::string> known;
  for (const OpDef* def : all_ops()) {
    if (def->summary().name == wanted) return *def;
    known.push_back(def->summary().name);
  }
  reject("unknown op '{}'; the ops are {}", name, join(known, ", "));
}

}  // namespace lwstune::internal
