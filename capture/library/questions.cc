#include "capture/library/questions.h"

#include "capture/library/compiler_facts.h"
#include "capture/library/kernels.h"

namespace lwstune::internal::inline capture {

bool wait_for_yes(std::atomic<Reply>& answer) {
  if (answer == Reply::kUndecided) {
    wait_briefly_for(
        [&] { return answer != Reply::kUndecided || journal().counters().is_closed != 0; });
    Reply undecided = Reply::kUndecided;
    answer.compare_exchange_strong(undecided, Reply::kNo);
  }
  return answer == Reply::kYes;
}

void send_facts(const Enqueue& launch, const KnownSite& site) {
  if (site.tally->has_facts != 0) return;
  const std::optional<Kernel> kernel = table<Kernels>().copy_of(launch.kernel);
  if (!kernel) return;
  auto* const device =
      ask<cl_device_id>(driver().clGetCommandQueueInfo, launch.queue, CL_QUEUE_DEVICE);
  const SiteFacts facts{site.key, compiler_facts(*kernel->program->build_for(device), launch.queue),
                        kernel->memory_of_args()};
  if (journal().append(Journal::Kind::kFacts, to_bytes(facts))) site.tally->has_facts = 1;
}

}  // namespace lwstune::internal::inline capture
