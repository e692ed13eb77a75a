#include "cli/history_options.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/options.h"

namespace lwstune::cli {
namespace {

using namespace internal;

std::vector<std::string> parse_series_fields(const std::string& text) {
  if (lowercase(trimmed(text)) == "none") return {};
  std::vector<std::string> fields;
  for (const std::string_view part : split(text, ",")) {
    if (!trimmed(part).empty()) fields.emplace_back(trimmed(part));
  }
  if (fields.empty())
    reject("--series-by: '{}' is not none, or fields such as host_name,num_cpus", text);
  return fields;
}

}  // namespace

void HistoryFlags::add_to(Command& command) {
  command.option("--threshold", threshold, "PERCENT", "the least step or creep that counts (5%)");
  command.option("--order", order, "ORDER", "date, name or git: what orders the runs (date)");
  command.option("--series-by", series_by, "FIELD,...",
                 "the context's fields that tell machines apart, or none (the device or host)");
  command.option("--commit-field", commit_field, "NAME",
                 "the context's field that holds the commit (any of the usual names)");
}

HistoryOptions HistoryFlags::parsed() const {
  const std::string by = parse_choice(order, "--order", {"date", "name", "git"});
  HistoryOptions options{parse_threshold(threshold), by == "date"   ? RunOrder::kDate
                                                     : by == "name" ? RunOrder::kName
                                                                    : RunOrder::kGit};
  if (series_by) options.series_by = parse_series_fields(*series_by);
  options.commit_field = commit_field;
  return options;
}

}  // namespace lwstune::cli
