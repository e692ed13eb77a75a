// Checks and times a few choices at one size.
#pragma once

#include "tuner/selector/size_sample.h"
#include "workloads/workload.h"

namespace lwstune::internal::inline tuner {

// `workload` is open at the sample's sizes, where each of `formulas` is legal. `clock` becomes the
// host's if the device's is wrong. Fails with kWrongOutput if the baseline is the only judge there,
// and may itself be wrong.
void try_at_size(Workload& workload, const LaunchFormula& baseline, const Formulas& formulas,
                 Clock& clock, SizeSample& sample);

}  // namespace lwstune::internal::inline tuner
