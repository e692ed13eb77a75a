// Joins what databases, results and recordings say of the same case on the same device, so that the
// page draws it once.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>

#include "analysis/report/search.h"
#include "analysis/results/results.h"

namespace lwstune::internal::inline analysis {

struct CaseFigures {
  const char* origin = "";
  double when = 0;
  std::array<double, kRoles.size()> ns{};
  std::string launch{};
  std::string note{};
  double flops = 0;
  double bytes = 0;
};

class CaseCollector {
 public:
  void add_database(const Json& document);
  // `series` names their history. `when` is in seconds, and 0 where it is not known.
  void add_results(const Results& results, const std::string& series, double when);
  void add_landscape(const Landscape& landscape, const std::string& path);

  Json families() const { return families_; }
  // A list, by device and name.
  Json finish(const std::function<void(const std::string&)>& warn) &&;

 private:
  struct KnownCase {
    const char* kind = "kernel";  // or "op", or "benchmark" for another project's
    std::optional<CaseFigures> stored{};
    std::optional<CaseFigures> benchmarked{};
    std::string hash{};  // of the stored entry
    Json search{};
    std::vector<RecordedSearch> recordings{};
  };

  void add_entry(const std::string& device, const std::string& config_id, const Json& record);
  void join_series_to_devices();
  void drop_oldest_series(const std::function<void(const std::string&)>& warn);
  KnownCase& case_for(const RecordedSearch& recording);
  static Json to_json(KnownCase& known);

  std::map<std::pair<std::string, std::string>, KnownCase> cases_;
  std::set<Json> families_;
  std::vector<RecordedSearch> recordings_;
  std::map<std::string, std::set<std::string>> series_of_device_;
  std::map<std::string, double> newest_of_series_;
};

}  // namespace lwstune::internal::inline analysis
