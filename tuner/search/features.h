#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lwstune/launch_config.h"

namespace lwstune::internal {

// Candidates as numbers that a model can learn from. A column holds, for every candidate, the rank
// of its value among the column's distinct values.
struct Features {
  using Column = std::vector<uint16_t>;

  explicit Features(std::span<const LaunchConfig> candidates);

  // How many of the candidates' own choices differ.
  int differences(size_t a, size_t b) const;

  size_t size;
  std::vector<Column> columns;
  size_t choices = 0;  // the first columns; the others are derived from them
};

}  // namespace lwstune::internal
