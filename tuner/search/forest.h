// Extremely randomised trees. They suit tuning spaces, where speed jumps at thresholds and
// parameters act together, and their disagreement says where the model is unsure.
#pragma once

#include <random>

#include "tuner/search/features.h"

namespace lwstune::internal {

struct Observation {
  uint32_t candidate;
  double value;
};

// For each of the candidates in `open`, how far its value is expected to lie above `bar`, counting
// 0 for below. The result is indexed by candidate.
std::vector<double> expected_improvement(const Features& features,
                                         std::vector<Observation> observations,
                                         std::vector<uint32_t> open, double bar,
                                         std::mt19937_64& random);

}  // namespace lwstune::internal
