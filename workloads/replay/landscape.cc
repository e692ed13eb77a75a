#include "workloads/replay/landscape.h"

#include "base/error.h"

namespace lwstune::internal::inline workloads {

std::string Landscape::text_of(const std::string& param, int64_t value) const {
  const auto texts = labels.find(param);
  return texts == labels.end() ? std::to_string(value) : texts->second.at(value);
}

std::map<Params, Landscape> split_by_size(const Landscape& landscape, const Params& any) {
  std::map<Params, Landscape> by_size;
  for (size_t row = 0; row < landscape.candidates.size(); ++row) {
    LaunchConfig config = landscape.candidates[row];
    Params size;
    for (const auto& [name, value] : any) {
      if (!config.params.contains(name)) reject("it has no column for the size '{}'", name);
      if (landscape.labels.contains(name)) reject("the sizes in '{}' must be whole numbers", name);
      size.insert(config.params.extract(name));
    }
    Landscape& part = by_size[size];
    part.candidates.push_back(std::move(config));
    part.times_ms.push_back(landscape.times_ms[row]);
    if (!landscape.builds_ms.empty()) part.builds_ms.push_back(landscape.builds_ms[row]);
  }
  return by_size;
}

}  // namespace lwstune::internal::inline workloads
