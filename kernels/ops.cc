#include <array>

#include "base/error.h"
#include "base/text.h"
#include "kernels/op_list.inc"
#include "kernels/problem.h"

namespace lwstune::internal {

// BUILD defines LWSTUNE_OPS(X) as X(name) for each op, whose folder defines <name>_def().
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
