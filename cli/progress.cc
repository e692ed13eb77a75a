#include "cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "cli/options.h"
#include "cli/output.h"

namespace lwstune::cli {

using internal::CaseState;

std::string describe_outcome(const internal::CaseOutcome& outcome) {
  if (outcome.state == CaseState::kSkipped) return "skipped: " + outcome.reason;
  if (outcome.state == CaseState::kOnlyWrong || outcome.state == CaseState::kNoneRan) {
    return "FAILED: " + outcome.reason;
  }
  if (!outcome.entry) return "not reached";
  return to_string(outcome.entry->config) + (outcome.entry->finished ? "" : " (search cut short)");
}

std::string format_share(double share) {
  return share >= 0.1 ? fmt::format("{:.0f}%", std::floor(100 * share))
                      : fmt::format("{:.2g}%", 100 * share);
}

ProgressBar::ProgressBar(internal::Deadline budget)
    : terminal_(isatty(STDERR_FILENO) == 1), budget_(budget) {}

void ProgressBar::clear() {
  if (shown_) std::fputs("\r\033[K", stderr);
  shown_ = false;
}

void ProgressBar::draw(const std::string& config_id, double done, size_t total) {
  if (!terminal_ || (shown_ && !next_draw_.passed())) return;
  next_draw_ = internal::Deadline(0.1);
  constexpr size_t kWidth = 24;
  const double share = done / static_cast<double>(total);
  const double left = std::min(elapsed_.seconds() * (1 - share) / share, budget_.left());
  const std::string line = fmt::format(
      "[{:<{}}] {}/{}, {} left  {}", std::string(static_cast<size_t>(share * kWidth), '#'), kWidth,
      static_cast<size_t>(done), total, done < 0.05 ? "?" : format_seconds(std::max(0.0, left)),
      config_id);
  winsize window{};
  const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  std::fputs(("\r\033[K" + line.substr(0, sized ? window.ws_col - 1 : 79)).c_str(), stderr);
  shown_ = true;
}

void TuneProgress::started(const internal::RunContext& context) { announce_run(context); }

void TuneProgress::progress(const std::string& config_id, double done, size_t total) {
  total_ = total;
  bar_.draw(config_id, done, total);
}

void TuneProgress::warn(const std::string& message) {
  bar_.clear();
  cli::warn(message);
}

void TuneProgress::case_ended(const internal::CaseOutcome& outcome) {
  bar_.clear();
  std::string line =
      fmt::format("[{}/{}] {}: {}", ++ended_, total_, outcome.config_id, describe_outcome(outcome));
  if (const auto& entry = outcome.entry) {
    line += fmt::format(", {} ({} of {}{} candidates, {}, in {}", format_ns(entry->time_ns),
                        entry->evaluated, outcome.count_is_exact ? "" : "about ", entry->candidates,
                        format_share(static_cast<double>(entry->evaluated) /
                                     static_cast<double>(std::max<int64_t>(1, entry->candidates))),
                        format_seconds(outcome.seconds));
    if (!entry->rejected.empty()) line += fmt::format("; {} rejected", entry->rejected.size());
    line += outcome.evaluations_at_gain > 1
                ? fmt::format("; the best last improved at candidate {}, after {})",
                              outcome.evaluations_at_gain, format_seconds(outcome.seconds_at_gain))
                : "; the best never improved)";
  }
  say(line);
  if (outcome.entry && outcome.entry->throttled) {
    warn(outcome.config_id + ": the machine was throttled during the search");
  }
  if (outcome.entry && outcome.entry->drift > 0) {
    warn(fmt::format("{}: the device's speed drifted by {:.0f}% during the search",
                     outcome.config_id, 100 * outcome.entry->drift));
  }
}

}  // namespace lwstune::cli
