// Chooses a search's first candidates, while trees would only repeat their first luck.
//
// It is a Gaussian process that starts from a belief. With earlier searches, that is the mean of
// what they predict, and each one's weight is learned as times come in, so one that misleads loses
// its say. With none, it is that middling values and powers of two tend to do well.
#pragma once

#include <optional>

#include "tuner/search/cholesky.h"
#include "tuner/search/forest.h"
#include "tuner/search/working_set.h"
#include "workloads/initial_design.h"

namespace lwstune::internal::inline tuner {

class EarlyModel {
 public:
  // `sample` shows how the space's features spread.
  EarlyModel(const Space& space, std::span<const EarlierSearch> earlier,
             const std::vector<Candidate>& sample, std::mt19937_64& random);

  bool has_earlier_searches() const { return !forests_.empty(); }
  // The candidates that did best in those.
  const std::vector<Point>& leads() const { return leads_; }

  // A speed in any unit, which is 0 for a failure. One that is still being built has none.
  struct Trial {
    Features features;
    std::optional<double> speed;
  };
  // `builds` have the logarithms of their seconds.
  void fit(std::span<const Trial> trials, std::span<const Forest::Example> builds);
  // Sets its expected improvement and its build's seconds.
  void score(Candidate& candidate) const;

 private:
  // The believed speed, then the terms whose weights are learned, then the scaled features.
  using Embedding = std::vector<float>;
  struct Spread {
    double mean = 0;
    double deviation = 0;
    double range = 0;
    bool has_middle = false;
  };

  void learn_from(const Space& space, const EarlierSearch& search, std::mt19937_64& random);
  std::vector<double> standard_magnitudes(const Features& features) const;
  std::vector<double> believed_terms(const Features& features) const;
  Embedding embed(const Features& features) const;
  double covariance(const Embedding& a, const Embedding& b) const;
  void fit_builds(std::span<const Forest::Example> builds);

  std::vector<Forest> forests_;
  std::vector<Point> leads_;
  std::vector<Spread> spreads_;
  std::vector<double> term_means_;
  std::vector<double> scales_;

  std::vector<Embedding> tried_;
  Cholesky factor_;
  std::vector<double> residuals_;  // through the factor's inverse
  double best_speed_ = 0;
  std::vector<double> build_slopes_;  // empty without a build. The last is the constant
};

}  // namespace lwstune::internal::inline tuner
