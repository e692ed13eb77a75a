#pragma once

#include "spec/kernel/kernel_description.h"
#include "workloads/target.h"

namespace lwstune::internal::inline workloads {

// Runs the reference. Fails with kWrongOutput where its output cannot be relied on; so may a later
// check, if a candidate shows that.
std::unique_ptr<Workload> make_kernel_workload(const KernelDescription& description, Target& target,
                                               const WarnOf& warn);

// Fails with kOutOfMemory unless its buffers and its local memory fit. It builds nothing.
void require_room(const KernelDescription& description, const Backend& backend);

}  // namespace lwstune::internal::inline workloads
