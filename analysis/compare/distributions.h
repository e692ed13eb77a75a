// Quantiles, to a double's precision: Boost's default of long double is several times slower.
#pragma once

namespace lwstune::internal::inline analysis {

// What Student's t exceeds in size with the chance `risk`. `freedom` may be infinite.
double critical_t(double freedom, double risk);

// What a variance's estimate, over the true variance, is below with the chance `probability`.
double variance_quantile(double freedom, double probability);

}  // namespace lwstune::internal::inline analysis
