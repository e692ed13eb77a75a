// All text goes through here, so that names from files cannot drive the terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/results/markup.h"
#include "workloads/case.h"

namespace lwstune::cli {

// A line of results, on standard output.
void print(std::string_view line);
// A line of progress or warning, on standard error.
void say(std::string_view line);
void warn(const std::string& message);
// Whole lines that another program is to read, already escaped for it.
void print_document(std::string_view text);

// So that text from a file cannot pass for a line of ours.
std::string one_line(std::string text);

class Table {
 public:
  // A heading that begins with '>' makes a column of figures, aligned to the right.
  explicit Table(std::vector<std::string> headings) : rows_{std::move(headings)} {}

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  void remove_column(std::string_view heading);
  void print(void (*write)(std::string_view) = cli::print) const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

using internal::format_ns;
std::string format_seconds(double seconds);

// Default against tuned for each case, and the geometric means. The copy has columns only if it
// bounds some case's speed, and the tuned launch's rates only if some case states its work.
class Scoreboard {
 public:
  // A time that is not known is 0.
  void add(const internal::Case& one, double default_ns, double tuned_ns, double copy_ns,
           const std::string& winner);
  void print() const;

 private:
  Table table_{{"case", ">default", ">tuned", ">copy", ">speed-up", ">share of copy", ">GFLOP/s",
                ">GB/s", "winner"}};
  bool has_copies_ = false;
  bool has_flops_ = false;
  bool has_bytes_ = false;
  std::vector<double> speed_ups_;
  std::vector<double> shares_;
};

}  // namespace lwstune::cli
