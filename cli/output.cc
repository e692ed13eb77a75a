#include "cli/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/text.h"

namespace lwstune::cli {
namespace {

// In billions a second, to at least three digits.
std::string format_rate(double amount, double ns) {
  if (amount <= 0 || ns <= 0) return "-";
  const double rate = amount / ns;
  return fmt::format("{:.{}f}", rate,
                     std::clamp(2 - static_cast<int>(std::floor(std::log10(rate))), 0, 9));
}

void write_line(std::FILE* stream, std::string_view line) {
  std::fputs((internal::printable(line) + "\n").c_str(), stream);
}

}  // namespace

void print(std::string_view line) { write_line(stdout, line); }

void say(std::string_view line) {
  std::fflush(stdout);
  write_line(stderr, line);
}

void warn(const std::string& message) { say("warning: " + message); }

void print_document(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

std::string one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return text;
}

void Table::remove_column(std::string_view heading) {
  const auto column = std::ranges::find(rows_[0], heading) - rows_[0].begin();
  for (std::vector<std::string>& row : rows_) {
    if (column < std::ssize(row)) row.erase(row.begin() + column);
  }
}

void Table::print(void (*write)(std::string_view)) const {
  std::vector<std::vector<std::string>> rows = rows_;
  std::vector<size_t> widths(rows[0].size());
  for (std::string& heading : rows[0]) {
    if (heading.starts_with('>')) heading.erase(0, 1);
  }
  for (std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = internal::printable(one_line(row[i]));
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += rows_[0][i].starts_with('>') ? fmt::format("{:>{}}  ", row[i], widths[i])
                                           : fmt::format("{:<{}}  ", row[i], widths[i]);
    }
    write(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

std::string format_seconds(double seconds) {
  if (seconds < 60) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

void Scoreboard::add(const internal::Case& one, double default_ns, double tuned_ns, double copy_ns,
                     const std::string& winner) {
  std::string speed_up = "-";
  std::string share = "-";
  if (one.speed_bound == internal::SpeedBound::kCopy) {
    has_copies_ = true;
  } else {
    copy_ns = 0;
  }
  if (tuned_ns > 0 && default_ns > 0) {
    speed_up = fmt::format("{:.2f}x", speed_ups_.emplace_back(default_ns / tuned_ns));
  }
  if (tuned_ns > 0 && copy_ns > 0) {
    share = fmt::format("{:.2f}", shares_.emplace_back(std::min(1.0, copy_ns / tuned_ns)));
  }
  const internal::Work work = one.work;
  has_flops_ = has_flops_ || work.flops > 0;
  has_bytes_ = has_bytes_ || work.bytes > 0;
  table_.add({one.config_id, format_ns(default_ns), format_ns(tuned_ns), format_ns(copy_ns),
              speed_up, share, format_rate(work.flops, tuned_ns), format_rate(work.bytes, tuned_ns),
              winner});
}

void Scoreboard::print() const {
  Table shown = table_;
  if (!has_copies_) shown.remove_column(">copy");
  if (!has_copies_) shown.remove_column(">share of copy");
  if (!has_flops_) shown.remove_column(">GFLOP/s");
  if (!has_bytes_) shown.remove_column(">GB/s");
  shown.print();
  if (speed_ups_.empty()) return;
  if (shares_.empty())
    return cli::print(
        fmt::format("Geometric mean: speed-up {:.2f}x", internal::geometric_mean(speed_ups_)));
  cli::print(fmt::format("Geometric mean: speed-up {:.2f}x, share of copy {:.3f} (worst {:.2f})",
                         internal::geometric_mean(speed_ups_), internal::geometric_mean(shares_),
                         std::ranges::min(shares_)));
}

}  // namespace lwstune::cli
