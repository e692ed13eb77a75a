// A family is one kernel of a suite, at all its sizes. A database keeps its description, so that an
// application can work out a launch at a size that was never tuned.
#pragma once

#include "spec/kernel/kernel_description.h"
#include "spec/source/fingerprint.h"

namespace lwstune::internal::inline spec {

// By variant: what can be known only from its files.
Json facts_of_sources(const KernelDescription& description);

// Each variant is as a suite has it, with its fingerprint, and without data or folders.
// `description` is that of the case `item`.
Json describe_family(const Json& item, const KernelDescription& description, const Json& facts);

// The same for a kernel of which only the local size is tuned. `limit` is 0 or its largest group.
Json describe_bound_kernel(const std::string& config_id, const std::string& kernel,
                           const std::vector<size_t>& global, size_t limit,
                           const std::string& options, Json fingerprint);

// Empty unless an id that an application has formed is one of the family's.
std::optional<Params> sizes_in_id(const Json& family, std::string_view config_id);

// Of one variant in a family's description.
KernelVariant parse_described_variant(const Json& variant, const Params& sizes,
                                      const DeviceLimits& device);

// Also kChanged if the code uses a macro that the program sets otherwise than the suite, apart from
// the parameters and what follows from them or from the sizes.
TunedCode find_variant_in(const BuiltProgram& program, const Json& variant);

}  // namespace lwstune::internal::inline spec
