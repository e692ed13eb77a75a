// Predicts how each choice compares with the others at any size. It is the mean of two models that
// err differently: a forest over all choices, and a Gaussian process for each.
#pragma once

#include "runtime/database/score_network.h"
#include "tuner/search/forest.h"
#include "tuner/selector/gaussian_process.h"
#include "tuner/selector/size_sample.h"

namespace lwstune::internal::inline tuner {

// For each size along which the launch grows in steps, the waste of such a tile.
std::vector<SizeInput> tiles_of(const LaunchFormula& formula, const Covers& covers);

class SizeModel {
 public:
  SizeModel(const Covers& covers, Formulas formulas, std::span<const SizeSample* const> samples,
            uint64_t seed);

  // All that the choice may depend on.
  std::vector<SizeInput> inputs() const;

  struct Prediction {
    size_t choice;
    double loss;  // the logarithm of its time over the best's
    double spread;
  };
  // For those that are legal there.
  std::vector<Prediction> predict(const SizeValues& sizes) const;
  // How much the best is expected to lose to another.
  double doubt(const SizeValues& sizes) const;

 private:
  struct Description {
    Features for_forest;
    std::vector<double> for_process;
  };
  std::vector<Description> describe(const SizeValues& sizes) const;
  void describe_parameters();
  void fit_forest(std::span<const SizeSample* const> samples,
                  std::span<const std::vector<Description>> described);
  void fit_processes(std::span<const SizeSample* const> samples,
                     std::span<const std::vector<Description>> described);

  Formulas formulas_;
  std::mt19937_64 random_;
  std::vector<SizeInput> logs_;                // of the sizes that vary
  std::vector<std::vector<SizeInput>> tiles_;  // by choice
  std::vector<Features> parameters_;           // likewise
  std::vector<GaussianProcess> processes_;     // likewise
  Forest forest_;
};

}  // namespace lwstune::internal::inline tuner
