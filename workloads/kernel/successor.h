// Runs a later version of a case on the buffers of an earlier one.
#pragma once

#include "workloads/kernel/kernel_binder.h"

namespace lwstune::internal::inline workloads {

// A launch of `later` on `buffers`, which are those of `earlier`. They are paired as two variants'
// are, and one that only `later` has is added. Fails with kWrongOutput if `later` lacks an output.
BufferLaunch bind_successor(const KernelBinder& later, const LaunchConfig& config,
                            const KernelBinder& earlier, BufferSet& buffers, Backend& backend);

}  // namespace lwstune::internal::inline workloads
