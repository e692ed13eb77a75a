// Chooses the launches to capture, and waits for their data where waiting is safe.
#pragma once

#include "capture/library/snapshot.h"

namespace lwstune::internal::inline capture {

// Before the launch. Null where it is not to be captured.
Snapshot* begin_capture(const Enqueue& launch, const KnownSite& site);
// After it. This takes the snapshot over.
void end_capture(Snapshot* snapshot, cl_int launch_code);

// Stores those that end_capture() could not wait for, and that are ready by now.
void collect_captures();
void forget_captures();

void hook_user_events(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
