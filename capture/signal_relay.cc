#include "capture/signal_relay.h"

#include <atomic>

namespace lwstune::internal::inline capture {
namespace {

std::atomic<int> signal_to_pass_on = 0;
std::atomic<int> signal_count = 0;

void note_signal(int signal, siginfo_t* about, void* /*context*/) {
  ++signal_count;
  if (about->si_code != SI_KERNEL || signal == SIGHUP) signal_to_pass_on = signal;
}

}  // namespace

SignalRelay::SignalRelay() {
  struct sigaction action {};
  action.sa_sigaction = note_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &earlier_[i]);
    // One that is ignored, as under nohup, stays so for the program.
    if (earlier_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &action, nullptr);
  }
  // lwstune ignores this one. A handler does the same, and is not inherited.
  std::signal(SIGXFSZ, [](int) {});
  // This ends a sleep, so that the program's wall time is not rounded up to one.
  std::signal(SIGCHLD, [](int) {});
}

SignalRelay::~SignalRelay() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier_[i], nullptr);
}

int SignalRelay::take_signal_to_pass_on() { return signal_to_pass_on.exchange(0); }

int SignalRelay::signals_seen() const { return signal_count; }

}  // namespace lwstune::internal::inline capture
