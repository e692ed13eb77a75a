#include "backends/trial.h"

#include <array>

namespace lwstune::internal::inline backends {
namespace {

constexpr std::array kFaultNames{"ok",
                                 "not legal",
                                 "failed to build",
                                 "refused",
                                 "hung",
                                 "crashed",
                                 "exited",
                                 "wrote outside its output",
                                 "wrote nothing",
                                 "wrong output",
                                 "bad timestamps",
                                 "wrong output that varies between launches",
                                 "touched memory outside its buffers"};

}  // namespace

std::string Trial::reason() const {
  const std::string name = kFaultNames.at(static_cast<size_t>(fault));
  return detail.empty() ? name : name + ": " + detail;
}

}  // namespace lwstune::internal::inline backends
