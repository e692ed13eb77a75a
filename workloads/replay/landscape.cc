#include "workloads/replay/landscape.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline workloads {

std::string Landscape::text_of(const std::string& param, int64_t value) const {
  const auto texts = labels.find(param);
  return texts == labels.end() ? std::to_string(value) : texts->second.at(value);
}

std::vector<Landscape> split_by_size(const Landscape& landscape, const std::vector<Params>& sizes) {
  std::map<Params, Landscape> by_size;
  for (const Params& one : sizes) by_size[one];
  for (size_t row = 0; row < landscape.candidates.size(); ++row) {
    LaunchConfig config = landscape.candidates[row];
    Params size;
    for (const auto& [name, value] : sizes.front()) {
      if (!config.params.contains(name)) reject("it has no column for the size '{}'", name);
      if (landscape.labels.contains(name)) reject("the sizes in '{}' must be whole numbers", name);
      size.insert(config.params.extract(name));
    }
    const auto found = by_size.find(size);
    if (found == by_size.end()) continue;
    Landscape& part = found->second;
    part.candidates.push_back(std::move(config));
    part.times_ms.push_back(landscape.times_ms[row]);
    if (!landscape.builds_ms.empty()) part.builds_ms.push_back(landscape.builds_ms[row]);
  }
  std::vector<Landscape> parts;
  for (const Params& one : sizes) {
    const Landscape& part = parts.emplace_back(by_size.at(one));
    if (std::ranges::none_of(part.times_ms, &std::optional<double>::has_value))
      reject("it has no time for the size {}", trimmed(to_string(LaunchConfig{"", one})));
  }
  return parts;
}

}  // namespace lwstune::internal::inline workloads
