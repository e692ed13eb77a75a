// Regression by a Gaussian process with a Matérn kernel. Between a few dozen sizes it follows a
// smooth trend better than trees, which only make steps.
#pragma once

#include <span>
#include <vector>

namespace lwstune::internal::inline tuner {

class GaussianProcess {
 public:
  struct Data {
    // Each is of about unit spread. The first of a point also acts in proportion.
    std::vector<std::vector<double>> points;
    std::vector<double> values;
  };
  struct Scales {
    double noise = 0;
    double slope = 0;
    std::vector<double> inputs{};  // the inverse of each one's length scale
  };

  // Those that make all these sets the most likely.
  static Scales scales_for(std::span<const Data> sets, size_t inputs);

  GaussianProcess(Data data, Scales scales);
  double predict(std::span<const double> point) const;

 private:
  double covariance(std::span<const double> a, std::span<const double> b) const;

  Data data_;
  Scales scales_;
  double mean_ = 0;
  double misfit_ = 0;  // the negative logarithm of the likelihood, but for a constant
  std::vector<double> weights_;
};

}  // namespace lwstune::internal::inline tuner
