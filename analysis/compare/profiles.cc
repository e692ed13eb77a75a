#include "analysis/compare/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "base/text.h"

namespace lwstune::internal::inline analysis {
namespace {

constexpr std::string_view kLocalMark = "/local:";

using Rows = std::vector<const Benchmark*>;

// "blur#2/global:640x480/local:16x16" gives "blur/global:640x480".
std::string kernel_and_global(const std::string& name) {
  const size_t slash = name.find('/');
  return name.substr(0, std::min(slash, name.find('#'))) +
         name.substr(slash, name.find(kLocalMark) - slash);
}

// Each sample is that of a mean launch. A counter's are added up, unless it is a time.
Benchmark merged(const Rows& rows, const std::string& name, bool is_mean) {
  Benchmark all{name};
  std::map<double, double> sums;
  std::vector<std::string> locals;
  for (const Benchmark* row : rows) {
    locals.push_back(row->name.substr(row->name.find(kLocalMark) + 1));
    auto sample = row->samples_ns.begin();
    for (const auto& [process, totals] : row->totals) {
      sums[process] += *sample++ * (is_mean ? totals.launches : 1);
      all.totals[process].launches += totals.launches;
      all.totals[process].total_ns += totals.total_ns;
    }
  }
  for (const auto& [process, sum] : sums)
    all.samples_ns.push_back(is_mean ? sum / all.totals[process].launches : sum);
  all.launch = join(locals, " and ");
  return all;
}

std::vector<double> values_of(const Benchmark& row, double LaunchTotals::*member) {
  std::vector<double> values;
  values.reserve(row.totals.size());
  for (const auto& [process, totals] : row.totals) values.push_back(totals.*member);
  return values;
}

Benchmark total_of(const Benchmark& row) {
  return {.name = row.name + "/total",
          .samples_ns = values_of(row, &LaunchTotals::total_ns),
          .launch = counted(std::llround(median(values_of(row, &LaunchTotals::launches))), "launch",
                            "launches")};
}

class ProfilePairer {
 public:
  ProfilePairer(const Results& base, const Results& fresh) : old_(base), now_(fresh) {
    sort_rows(base, old_, &Shape::old);
    sort_rows(fresh, now_, &Shape::now);
  }

  std::pair<Results, Results> pair() && {
    for (const auto& [name, shape] : shapes_) add_shape(name, shape);
    // A program that builds or transfers nothing has lost no benchmark.
    if (std::ranges::count(now_.benchmarks, kWallRow, &Benchmark::name) > 0) {
      for (const std::string_view name : {kBuildsRow, kTransfersRow}) {
        const auto row = std::ranges::find(old_.benchmarks, name, &Benchmark::name);
        if (row != old_.benchmarks.end()) row->is_minor = true;
      }
    }
    return {std::move(old_), std::move(now_)};
  }

 private:
  struct Shape {
    Rows old;
    Rows now;
  };

  // Leaves in `rest` the rows that are no timed kernel's.
  void sort_rows(const Results& side, Results& rest, Rows Shape::*rows) {
    rest.benchmarks.clear();
    for (const Benchmark& row : side.benchmarks) {
      if (!row.totals.empty() && row.totals.size() == row.samples_ns.size() &&
          row.name.find(kLocalMark) != std::string::npos) {
        (shapes_[kernel_and_global(row.name)].*rows).push_back(&row);
      } else {
        rest.benchmarks.push_back(row);
      }
    }
  }

  void add_shape(const std::string& name, Shape shape) {
    for (Rows* rows : {&shape.old, &shape.now}) std::ranges::sort(*rows, {}, &Benchmark::name);
    if (shape.old.empty() || shape.now.empty()) {
      for (const Benchmark* row : shape.old) old_.benchmarks.push_back(*row);
      for (const Benchmark* row : shape.now) now_.benchmarks.push_back(*row);
    } else if (std::ranges::equal(shape.old, shape.now, {}, &Benchmark::name, &Benchmark::name)) {
      for (size_t i = 0; i < shape.old.size(); ++i) add_pair(*shape.old[i], *shape.now[i]);
    } else {
      const std::string& shown = shape.now.size() == 1 ? shape.now[0]->name : name;
      const bool is_mean = now_.counter.empty() || now_.counter == "cpu_time";
      add_pair(merged(shape.old, shown, is_mean), merged(shape.now, shown, is_mean));
    }
  }

  void add_pair(const Benchmark& old, const Benchmark& now) {
    // One launch's time is a trimmed mean, which a few very slow launches do not move.
    constexpr double kApart = 1.15;
    old_.benchmarks.push_back(old);
    now_.benchmarks.push_back(now);
    if (!now_.counter.empty()) return;
    Benchmark old_total = total_of(old);
    Benchmark new_total = total_of(now);
    const double excess =
        new_total.typical_ns() / old_total.typical_ns() * old.typical_ns() / now.typical_ns();
    if (old_total.launch == new_total.launch && excess < kApart) return;
    old_.benchmarks.push_back(std::move(old_total));
    now_.benchmarks.push_back(std::move(new_total));
  }

  Results old_;
  Results now_;
  std::map<std::string, Shape> shapes_;
};

}  // namespace

bool is_profile(const Results& results) {
  return std::ranges::any_of(results.benchmarks,
                             [](const Benchmark& row) { return !row.totals.empty(); });
}

std::pair<Results, Results> paired_profiles(const Results& base, const Results& fresh) {
  return ProfilePairer(base, fresh).pair();
}

}  // namespace lwstune::internal::inline analysis
