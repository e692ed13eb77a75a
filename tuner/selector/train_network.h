// A SizeModel is too large to store and too slow to ask, so a small network learns to rank as it
// does, on thousands of sizes.
#pragma once

#include "tuner/selector/size_model.h"

namespace lwstune::internal::inline tuner {

struct Lesson {
  SizeValues sizes;
  std::vector<SizeModel::Prediction> losses;  // not empty
};

ScoreNetwork train_network(std::vector<SizeInput> inputs, size_t choices,
                           std::span<const Lesson> lessons, uint64_t seed);

}  // namespace lwstune::internal::inline tuner
