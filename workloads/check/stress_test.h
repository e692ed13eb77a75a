// A launch's output must follow from its inputs alone. One check on one background does not show
// that: guard bytes may read as zero, the poison may be the right value, local memory may be clean,
// and a race may not happen.
#pragma once

#include "workloads/check/output_check.h"

namespace lwstune::internal::inline workloads {

// For a launch that has passed OutputCheck::check(). It is repeated on each background once, and
// then until `seconds` have passed.
Trial stress_test(OutputCheck& outputs, const BufferLaunch& launch, double seconds);

// For a launch that has just been found wrong: what its error depends on.
enum class ErrorCause { kInputs, kBackground, kChance };
ErrorCause cause_of_error(OutputCheck& outputs, const BufferLaunch& launch,
                          const OutputCheck::Verdict& wrong);

}  // namespace lwstune::internal::inline workloads
