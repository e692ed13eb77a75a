#include "analysis/compare/distributions.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace lwstune::internal::inline analysis {
namespace {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

double critical_t(double freedom, double risk) {
  return quantile(
      complement(boost::math::students_t_distribution<double, InDoubles>(freedom), risk / 2));
}

double variance_quantile(double freedom, double probability) {
  return quantile(boost::math::chi_squared_distribution<double, InDoubles>(freedom), probability) /
         freedom;
}

}  // namespace lwstune::internal::inline analysis
