#include "tuner/selector/gaussian_process.h"

#include <cmath>
#include <numeric>

#include "tuner/search/cholesky.h"

namespace lwstune::internal::inline tuner {

GaussianProcess::GaussianProcess(Data data, Scales scales)
    : data_(std::move(data)), scales_(std::move(scales)), weights_(data_.values) {
  const size_t count = weights_.size();
  if (count == 0) return;
  mean_ = std::reduce(weights_.begin(), weights_.end()) / static_cast<double>(count);
  Cholesky factor;
  for (size_t i = 0; i < count; ++i) {
    std::vector<double> row;
    for (size_t j = 0; j <= i; ++j) row.push_back(covariance(data_.points[i], data_.points[j]));
    row.back() += scales_.noise;
    factor.add_row(std::move(row));
    weights_[i] -= mean_;
    misfit_ += std::log(factor.diagonal(i));
  }
  factor.solve_lower(weights_);
  misfit_ +=
      static_cast<double>(count) / 2 *
      std::log(std::transform_reduce(weights_.begin(), weights_.end(), weights_.begin(), 1e-9));
  factor.solve_upper(weights_);
}

double GaussianProcess::covariance(std::span<const double> a, std::span<const double> b) const {
  double squares = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double gap = (a[i] - b[i]) * scales_.inputs[i];
    squares += gap * gap;
  }
  return matern(squares) + scales_.slope * a[0] * b[0];
}

double GaussianProcess::predict(std::span<const double> point) const {
  double value = mean_;
  for (size_t i = 0; i < weights_.size(); ++i)
    value += weights_[i] * covariance(point, data_.points[i]);
  return value;
}

// One at a time, in steps that shrink.
GaussianProcess::Scales GaussianProcess::scales_for(std::span<const Data> sets, size_t inputs) {
  Scales scales{0.02, 0.135, std::vector<double>(inputs, 0.22)};
  const auto misfit = [&] {
    double sum = 0;
    for (const Data& data : sets) sum += GaussianProcess(data, scales).misfit_;
    return sum;
  };
  std::vector<double*> all{&scales.noise, &scales.slope};
  for (double& scale : scales.inputs) all.push_back(&scale);
  double best = misfit();
  for (const double step : {2.7, 2.7, 1.65, 1.65}) {
    for (double* scale : all) {
      const double before = *scale;
      for (const double factor : {step, 1 / step}) {
        *scale = before * factor;
        if (const double tried = misfit(); tried < best) {
          best = tried;
          break;
        }
        *scale = before;
      }
    }
  }
  return scales;
}

}  // namespace lwstune::internal::inline tuner
