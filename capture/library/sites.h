// Finds the site of each launch: its shape on its device.
#pragma once

#include <span>

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

struct KnownSite {
  uint64_t key = 0;
  Tally* tally = nullptr;  // null for a launch that cannot be followed
  std::span<const TunedSize> tuned{};
  bool has_source = false;
};

KnownSite site_of(const Enqueue& launch);

void hook_devices(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
