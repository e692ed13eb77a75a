// Times launches by their events, which are read once they have ended. It never waits.
#pragma once

#include "capture/library/process.h"

namespace lwstune::internal::inline capture {

// How many launches the next one stands for if it is timed; 0 if it is not to be.
uint64_t timing_weight(const Tally& tally);

// Takes over one reference to the event.
void time_when_ended(cl_command_queue queue, cl_event event, Tally& tally, uint64_t weight);
void collect_times();
// A forked child must leave its parent's events alone.
void forget_times();

// Turns profiling on for each queue, and hides that from the program.
void hook_profiling(cl_icd_dispatch& hooks);

}  // namespace lwstune::internal::inline capture
