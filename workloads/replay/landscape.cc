#include "workloads/replay/landscape.h"

namespace lwstune::internal::inline workloads {

std::string Landscape::text_of(const std::string& param, int64_t value) const {
  const auto texts = labels.find(param);
  return texts == labels.end() ? std::to_string(value) : texts->second.at(value);
}

}  // namespace lwstune::internal::inline workloads
