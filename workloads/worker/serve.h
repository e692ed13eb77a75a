#pragma once

namespace lwstune::internal::inline workloads {

// The worker's side: answers requests until the parent has gone, and then ends the process.
[[noreturn]] void serve_as_worker();

}  // namespace lwstune::internal::inline workloads
