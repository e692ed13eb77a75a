// Configures the built-in ops from a tuning database.
#pragma once

#include "lwstune/cpu.h"
#include "lwstune/lookup.h"
#include "lwstune/opencl.h"

namespace lwstune {

// configure(), with the database's best legal answer, or the default where it has none. `answer`
// says which it was.
Status configure_tuned(ClOp& target, const Database& database, const ClContext& context,
                       const Op& op, const TensorInfo& input, TensorInfo& output,
                       Answer* answer = nullptr);
Status configure_tuned(CpuOp& target, const Database& database, const Op& op,
                       const TensorInfo& input, TensorInfo& output, Answer* answer = nullptr);

}  // namespace lwstune
