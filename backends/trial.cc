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
                                 "wrong output that varies between launches"};

}  // namespace

std::string Trial::reason() const {
  const std::string name = kFaultNames.at(static_cast<size_t>(fault));
  return detail.empty() ? name : name + ": " + detail;
}

Fault fault_named_in(std::string_view reason) {
  // From the end, since one name begins with another.
  for (size_t i = kFaultNames.size() - 1; i > 0; --i) {
    if (reason.starts_with(kFaultNames[i])) return static_cast<Fault>(i);
  }
  return Fault::kRefused;
}

}  // namespace lwstune::internal::inline backends
