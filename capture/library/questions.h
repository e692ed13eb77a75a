// What the library tells lwstune about a site, and the answers that it waits for.
#pragma once

#include <unistd.h>

#include <chrono>

#include "capture/library/sites.h"

namespace lwstune::internal::inline capture {

template <class Condition>
void wait_briefly_for(const Condition& condition) {
  // A launch from a driver's callback cannot end until the callback returns.
  constexpr std::chrono::seconds kLongestWait(10);
  constexpr int kPollMicroseconds = 100;
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  while (!condition() && std::chrono::steady_clock::now() < deadline) usleep(kPollMicroseconds);
}

// No answer counts as no.
bool wait_for_yes(std::atomic<Reply>& answer);

// Sends the site's SiteFacts, unless they have been sent.
void send_facts(const Enqueue& launch, const KnownSite& site);

}  // namespace lwstune::internal::inline capture
