#pragma once

#include <algorithm>

#include "spec/expression/expression.h"
#include "spec/values/launch_geometry.h"

namespace lwstune::internal::inline spec {

struct ReadOptions {
  std::string folder;  // that the case's files are relative to
  std::optional<DeviceLimits> device{};
  // Without them, the description can name and size a launch, but not make one.
  bool reads_files = true;

  // Without a device they are generous, so that no range of values is empty.
  DeviceLimits limits() const {
    return device.value_or(DeviceLimits{.compute_units = 16,
                                        .max_group_size = 1024,
                                        .max_item_sizes = {1024, 1024, 1024},
                                        .local_bytes = 65536});
  }
};

// What a field of a case may refer to. The sizes are the scope's first variables.
struct ParseContext {
  ReadOptions options;
  Params sizes;
  NameScope scope;

  bool is_fixed(const Expression& expression) const {
    return std::ranges::all_of(expression.places(),
                               [&](size_t place) { return place < sizes.size(); });
  }
};

}  // namespace lwstune::internal::inline spec
