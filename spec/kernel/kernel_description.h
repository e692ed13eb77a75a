// A user's kernel as a suite describes it, with one value for each size.
#pragma once

#include "spec/kernel/kernel_variant.h"

namespace lwstune::internal::inline spec {

struct KernelDescription {
  std::string name;
  std::string config_id;
  DeviceLimits device;  // whose limits its expressions have taken
  std::vector<KernelVariant> variants;
  // It takes the first variant's parameters.
  std::optional<KernelVariant> reference;
  // Those of all variants. Each has the same outputs.
  std::vector<KernelBuffer> buffers;
  std::string source_hash;
  std::string family_hash{};  // see Case
  double tolerance = 0;
  double flops = 0;
  double bytes = 0;
  double weight = 1;
  size_t skipped_baselines = 0;  // settings that build, but whose launch has failed
  std::string why_skipped{};

  bool is_function() const { return variants.front().is_function(); }
  // Null if there is none of that name.
  const KernelVariant* find_variant(const std::string& name) const;
  // The buffer's own, or else the case's. That is for the floats, where there are any.
  double tolerance_of(const KernelBuffer& output, const Member& member) const;
};

// The case `whole` with the `fields` of one of its variants.
Json item_of_variant(const Json& whole, const Json& fields);

// Needs no device. A failure names the field.
KernelDescription parse_kernel_description(const Json& item, const ReadOptions& options);

// One value for each name.
Params parse_sizes(const Json& sizes);

}  // namespace lwstune::internal::inline spec
