#pragma once

#include <array>
#include <csignal>

namespace lwstune::internal::inline capture {

// While one exists, the signals that end a program are noted instead. The program that lwstune runs
// then decides what they mean, and what it has done so far is not lost.
class SignalRelay {
 public:
  SignalRelay();
  ~SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;

  // One that a process sent, or 0. Those from the terminal reach the program anyway.
  int take_signal_to_pass_on();
  int signals_seen() const;

 private:
  static constexpr std::array kSignals{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  std::array<struct sigaction, kSignals.size()> earlier_{};
};

}  // namespace lwstune::internal::inline capture
