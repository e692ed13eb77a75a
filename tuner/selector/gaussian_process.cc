#include "tuner/selector/gaussian_process.h"

#include <cmath>
#include <numeric>

namespace lwstune::internal::inline tuner {

GaussianProcess::GaussianProcess(Data data, Scales scales)
    : data_(std::move(data)), scales_(std::move(scales)), weights_(data_.values) {
  const size_t count = weights_.size();
  if (count == 0) return;
  mean_ = std::reduce(weights_.begin(), weights_.end()) / static_cast<double>(count);
  // Cholesky's factor row by row, with the forward substitution.
  std::vector<std::vector<double>> factor(count);
  double squares = 1e-9;
  for (size_t i = 0; i < count; ++i) {
    std::vector<double>& row = factor[i];
    for (size_t j = 0; j <= i; ++j) {
      const double rest = covariance(data_.points[i], data_.points[j]) -
                          std::transform_reduce(row.begin(), row.end(), factor[j].begin(), 0.0);
      row.push_back(j < i ? rest / factor[j][j] : std::sqrt(rest + scales_.noise));
    }
    weights_[i] = (weights_[i] - mean_ -
                   std::transform_reduce(row.begin(), row.end() - 1, weights_.begin(), 0.0)) /
                  row[i];
    squares += weights_[i] * weights_[i];
    misfit_ += std::log(row[i]);
  }
  misfit_ += static_cast<double>(count) / 2 * std::log(squares);
  for (size_t i = count; i-- > 0;) {
    weights_[i] /= factor[i][i];
    for (size_t j = 0; j < i; ++j) weights_[j] -= factor[i][j] * weights_[i];
  }
}

double GaussianProcess::covariance(std::span<const double> a, std::span<const double> b) const {
  double squares = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double gap = (a[i] - b[i]) * scales_.inputs[i];
    squares += gap * gap;
  }
  const double distance = std::sqrt(3 * squares);
  return (1 + distance) * std::exp(-distance) + scales_.slope * a[0] * b[0];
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
