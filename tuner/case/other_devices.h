// What is known of a case from other devices and drivers, and from before an edit.
#pragma once

#include "tuner/case/warm_start.h"

namespace lwstune::internal::inline tuner {

// Adds the searches of the most similar devices, and the winners of those that have kept none. The
// search of `origin` on this very device is left out. An op also gets the project's own results.
void add_other_devices(const Json& document, const DeviceId& device, const CaseIdentity& one,
                       const Origin& origin, SearchStart& start);

}  // namespace lwstune::internal::inline tuner
