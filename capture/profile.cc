#include "capture/profile.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>
#include <sys/utsname.h>

#include <cmath>

#include "base/json.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/version.h"

namespace lwstune::internal::inline capture {
namespace {

template <class Run, class Value>
double median_of(const std::vector<Run>& runs, Value Run::*member) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Run& run : runs) values.push_back(static_cast<double>(run.*member));
  return median(std::move(values));
}

Profile::Row::Run run_of(const std::vector<const SeenSite*>& sites, size_t process) {
  SeenSite all;
  for (const SeenSite* site : sites) {
    all.launches += site->launches;
    all.timed += site->timed;
    all.weight += site->weight;
    all.weighted_ns += site->weighted_ns;
    all.sample_ns.insert(all.sample_ns.end(), site->sample_ns.begin(), site->sample_ns.end());
  }
  return {process, all.launches, all.timed,
          all.sample_ns.empty() ? 0 : trimmed_mean(all.sample_ns).value, all.total_ns()};
}

Json result_row(const Profile::Row& row, size_t repetition) {
  const Profile::Row::Run& run = row.runs[repetition];
  Json result{{"name", row.name},
              {"run_name", row.name},
              {"run_type", "iteration"},
              {"repetitions", row.runs.size()},
              {"repetition_index", repetition},
              {"process", run.process},
              {"threads", 1},
              {"iterations", run.launches},
              {"real_time", run.typical_ns},
              {"cpu_time", run.typical_ns},
              {"time_unit", "ns"},
              {"launches", run.launches},
              {"total_time_ns", run.total_ns}};
  if (run.timed == 0) {
    result["skipped"] = true;
    result["skip_message"] = "the driver gave no time for any launch";
  }
  return result;
}

}  // namespace

double Profile::Row::launches() const { return median_of(runs, &Run::launches); }
double Profile::Row::typical_ns() const { return median_of(runs, &Run::typical_ns); }
double Profile::Row::total_ns() const { return median_of(runs, &Run::total_ns); }

void Profile::add_gap(const std::string& reason) {
  if (std::ranges::count(gaps_, reason) == 0) gaps_.push_back(reason);
}

void Profile::add_run(const Observation& run) {
  const std::vector<SeenSite>& sites = run.sites;
  if (run.has_failed()) add_gap(run.failure());
  for (const std::string& gap : run.gaps) add_gap(gap);
  if (const auto untimed = std::ranges::count(sites, uint64_t{0}, &SeenSite::timed); untimed > 0) {
    add_gap(counted(untimed, "shape has", "shapes have") +
            " no time: the driver gives none, or the program ended before the launches did");
  }
  using Sizes = std::tuple<std::string, std::string, std::string>;
  using Build = std::vector<const SeenSite*>;
  std::map<Sizes, std::vector<Build>> builds_by_sizes;
  for (const SeenSite& seen : sites) {
    const Site& site = seen.site;
    std::vector<Build>& builds =
        builds_by_sizes[{site.kernel, extent_text(site.shape.global, site.shape.axes),
                         extent_text(site.shape.local, site.shape.axes)}];
    const auto same = std::ranges::find_if(builds, [&](const Build& build) {
      return build[0]->site.program == site.program && build[0]->site.device == site.device;
    });
    (same == builds.end() ? builds.emplace_back() : *same).push_back(&seen);
  }
  for (auto& [sizes, builds] : builds_by_sizes) {
    const auto& [kernel, global, local] = sizes;
    // Threads change the order of first launches from run to run.
    std::ranges::stable_sort(builds, {}, [](const Build& build) {
      return std::tie(build[0]->site.device.name, build[0]->site.options);
    });
    for (size_t i = 0; i < builds.size(); ++i) {
      const std::string numbered = i == 0 ? kernel : fmt::format("{}#{}", kernel, i + 1);
      const std::string name = fmt::format("{}/global:{}/local:{}", numbered, global, local);
      rows_.try_emplace(name, Row{name, numbered, global, local, builds[i][0]->site.device})
          .first->second.runs.push_back(run_of(builds[i], runs_.size()));
    }
  }
  runs_.push_back(run.costs);
}

ProgramCosts Profile::costs() const {
  const auto count = [&](uint64_t ProgramCosts::*member) {
    return static_cast<uint64_t>(median_of(runs_, member));
  };
  return {median_of(runs_, &ProgramCosts::wall_ns),  count(&ProgramCosts::builds),
          median_of(runs_, &ProgramCosts::build_ns), count(&ProgramCosts::transfers),
          count(&ProgramCosts::transfer_bytes),      median_of(runs_, &ProgramCosts::transfer_ns)};
}

std::vector<Profile::Row> Profile::rows() const {
  std::vector<Row> rows;
  rows.reserve(rows_.size());
  for (const auto& [name, row] : rows_) rows.push_back(row);
  std::ranges::stable_sort(rows, std::greater(), &Row::total_ns);
  return rows;
}

std::string Profile::results(const std::map<std::string, std::string>& facts) const {
  utsname system{};
  uname(&system);
  Json context = facts;
  context["date"] = fmt::format("{:%Y-%m-%dT%H:%M:%S}+00:00", fmt::gmtime(std::time(nullptr)));
  context["host_name"] = system.nodename;
  context["host_system"] = fmt::format("{} {} {}", system.sysname, system.release, system.machine);
  context["lwstune_version"] = version_text();
  context["processes"] = std::to_string(runs_.size());
  const std::vector<Row> sorted = rows();
  std::vector<std::string> lines;
  if (!sorted.empty()) {
    const DeviceNames& device = sorted[0].device;
    context.update({{"device_backend", "opencl"},
                    {"device_name", device.name},
                    {"device_vendor", device.vendor},
                    {"device_driver", device.driver},
                    {"device_compute_units", std::to_string(device.compute_units)}});
  }
  for (const Row& row : sorted) {
    for (size_t i = 0; i < row.runs.size(); ++i) {
      Json result = result_row(row, i);
      if (row.device != sorted[0].device) result["label"] = row.device.name;
      lines.push_back(compact_json(result));
    }
  }
  if (!gaps_.empty()) {
    constexpr const char* kName = "incomplete profile";
    context["incomplete"] = join(gaps_, "; ");
    lines.push_back(compact_json({{"name", kName},
                                  {"run_name", kName},
                                  {"run_type", "iteration"},
                                  {"iterations", 0},
                                  {"real_time", 0},
                                  {"cpu_time", 0},
                                  {"time_unit", "ns"},
                                  {"error_occurred", true},
                                  {"error_message", context["incomplete"]}}));
  }
  std::vector<std::string> runs;
  runs.reserve(runs_.size());
  for (const ProgramCosts& run : runs_) {
    runs.push_back(compact_json({{"wall_time_ns", std::llround(run.wall_ns)},
                                 {"builds", run.builds},
                                 {"build_time_ns", std::llround(run.build_ns)},
                                 {"transfers", run.transfers},
                                 {"transfer_bytes", run.transfer_bytes},
                                 {"transfer_time_ns", std::llround(run.transfer_ns)}}));
  }
  return fmt::format("{{\n\"context\": {},\n\"benchmarks\": [\n{}\n],\n\"runs\": [\n{}\n]\n}}\n",
                     trimmed(pretty_json(context)), join(lines, ",\n"), join(runs, ",\n"));
}

}  // namespace lwstune::internal::inline capture
