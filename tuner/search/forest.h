// Extremely randomised trees. They suit tuning spaces, where speed jumps at thresholds and
// parameters act together, and their disagreement says where the model is unsure.
#pragma once

#include <random>
#include <span>

#include "tuner/search/features.h"

namespace lwstune::internal::inline tuner {

class Forest {
 public:
  struct Example {
    const Features* features;
    double value;
  };
  struct Prediction {
    double mean = 0;
    double variance = 0;  // among the trees
  };

  // It predicts 0 everywhere.
  Forest() = default;
  Forest(std::vector<Example> examples, int trees, std::mt19937_64& random);

  Prediction predict(const Features& features) const;

 private:
  // A cut is in one feature, or in the sum or difference of two: the product or ratio of two sizes.
  struct Node {
    uint16_t first = 0;
    uint16_t second = 0;
    float weight = 0;   // of the second
    float value = 0;    // the highest that goes left, or a leaf's prediction
    uint32_t left = 0;  // 0 for a leaf; the right child comes next

    float position(const Features& features) const {
      return features[first] + weight * features[second];
    }
  };

  void grow(size_t node, std::span<Example> examples, std::vector<uint16_t> columns,
            std::mt19937_64& random);
  static double try_cut(Node& cut, std::span<const Example> examples, std::mt19937_64& random);

  std::vector<Node> nodes_;  // the roots first
  size_t trees_ = 0;
};

// How far a normal value is expected to lie above `level`, counting 0 for below.
double expected_excess(double mean, double deviation, double level);

}  // namespace lwstune::internal::inline tuner
