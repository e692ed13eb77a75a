// The lower factor L of a positive definite matrix, grown a row at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace lwstune::internal::inline tuner {

class Cholesky {
 public:
  // The matrix's next row, up to its diagonal.
  void add_row(std::vector<double> row) {
    const double diagonal = row.back();
    row.pop_back();
    solve_lower(row);
    constexpr double kLeastPivot = 1e-12;
    row.push_back(std::sqrt(std::max(
        kLeastPivot, diagonal - std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0))));
    rows_.push_back(std::move(row));
  }
  double diagonal(size_t i) const { return rows_[i][i]; }

  // These multiply by the inverse of L, and of its transpose.
  void solve_lower(std::vector<double>& values) const {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] -= std::transform_reduce(rows_[i].begin(), rows_[i].end() - 1, values.begin(), 0.0);
      values[i] /= rows_[i][i];
    }
  }
  void solve_upper(std::vector<double>& values) const {
    for (size_t i = values.size(); i-- > 0;) {
      values[i] /= rows_[i][i];
      for (size_t j = 0; j < i; ++j) values[j] -= rows_[i][j] * values[i];
    }
  }

 private:
  std::vector<std::vector<double>> rows_;
};

// Matérn's kernel of order 3/2, at this square of the distance.
inline double matern(double squares) {
  const double distance = std::sqrt(3 * squares);
  return (1 + distance) * std::exp(-distance);
}

}  // namespace lwstune::internal::inline tuner
