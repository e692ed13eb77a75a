// Nothing has checked a baseline at a size that was not tuned. It is only as right as the suite's
// rules, so it is given only where the tuning casts no doubt on those.
#pragma once

#include "runtime/database/family_lookup.h"

namespace lwstune::internal::inline runtime {

// Fails with kIllegalLaunch and the doubt. The baseline is that of the first holder's first form.
void require_sound_baseline(const std::vector<FamilyOnDevice>& holders, const Params& sizes);

}  // namespace lwstune::internal::inline runtime
