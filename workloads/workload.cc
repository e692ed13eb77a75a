#include "workloads/workload.h"

#include <array>

namespace lwstune::internal {

std::string Trial::reason() const {
  constexpr std::array kNames{"ok",
                              "not legal",
                              "failed to build",
                              "refused",
                              "hung",
                              "crashed",
                              "exited",
                              "wrote outside its output",
                              "wrote nothing",
                              "wrong output",
                              "bad timestamps"};
  const std::string name = kNames.at(static_cast<size_t>(fault));
  return detail.empty() ? name : name + ": " + detail;
}

}  // namespace lwstune::internal
