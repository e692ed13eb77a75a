#pragma once

#include <cstdlib>

#include "workloads/replay/landscape.h"

namespace lwstune::testing {

using internal::Landscape;

// A bowl in four parameters, with a region that fails.
inline Landscape bowl() {
  Landscape landscape;
  for (int64_t i = 0; i < 4096; ++i) {
    const Params params{{"a", i % 8}, {"b", i / 8 % 8}, {"c", i / 64 % 8}, {"d", i / 512}};
    const int64_t distance = std::abs(params.at("a") - 5) + std::abs(params.at("b") - 2) +
                             std::abs(params.at("c") - params.at("d")) +
                             std::abs(params.at("d") - 6);
    landscape.candidates.push_back({"", params});
    landscape.times_ms.push_back(params.at("a") + params.at("b") > 10
                                     ? std::nullopt
                                     : std::optional(1 + 0.2 * static_cast<double>(distance)));
  }
  return landscape;
}

inline Landscape with_builds(Landscape landscape, double seconds) {
  landscape.builds_ms.assign(landscape.candidates.size(), 1e3 * seconds);
  return landscape;
}

// All as fast, so that nothing leads a search on.
inline Landscape flat(int64_t rows, double build_seconds) {
  Landscape landscape;
  for (int64_t i = 0; i < rows; ++i) {
    landscape.candidates.push_back({"", {{"a", i % 16}, {"b", i / 16}}});
    landscape.times_ms.emplace_back(0.01);
  }
  return with_builds(std::move(landscape), build_seconds);
}

}  // namespace lwstune::testing
