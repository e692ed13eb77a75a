// Takes out of a captured launch what its kernel does not read. An output that a program makes from
// its own memory begins as whatever was there, such as freed heap.
#pragma once

#include "capture/analysis/verdict.h"
#include "capture/suite/capture_folder.h"

namespace lwstune::internal::inline capture {

// Which bytes of an output the kernel wrote. Data cannot show that where it left a byte as it was,
// so a replay has to confirm a guess. Only kChanged is sure to hold no earlier contents.
enum class Written { kAll, kFirstToLastChange, kChangedWords, kChanged };

// Such memory begins as zeros, and ends as zeros but for what is `written`. Sets `is_guess` if it
// held any bytes other than zeros that the launch did not change.
CapturedLaunch without_unread_data(CapturedLaunch launch, const KernelVerdict& verdict,
                                   Written written, CaptureFolder& folder, bool& is_guess);

}  // namespace lwstune::internal::inline capture
