#pragma once

#include "kernels/cpu/plan.h"
#include "kernels/permute/permutation.h"

namespace lwstune::internal {

// Adds `copy`, `list` and `lookup`, for dense tensors in a cache, where they apply. One that suits
// the case becomes the default.
void add_cached_variants(CpuSpace& space, const Permutation& permutation);

// The same for `zip` and `strips`.
void add_zip_variant(CpuSpace& space, const Permutation& permutation);
void add_strips_variant(CpuSpace& space, const Permutation& permutation);

}  // namespace lwstune::internal
