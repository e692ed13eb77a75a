#include "tuner/findings/findings.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/landscape/landscape.h"
#include "runtime/database/json_fields.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr size_t kMostValues = 16;
// Smaller gains do not show in a chart. The last is kept all the same.
constexpr double kLeastGain = 0.01;

Findings::Parameter parameter_of(const Factor& factor, const Landscape& landscape) {
  std::vector<Findings::Value> values;
  values.reserve(factor.values.size());
  for (const std::string& name : factor.values) values.push_back({name});
  for (size_t row = 0; row < factor.of_row.size(); ++row) {
    if (factor.of_row[row] == Factor::kLacking) continue;
    Findings::Value& value = values[factor.of_row[row]];
    ++value.tried;
    const double ns = landscape.times_ms[row].value_or(0) * 1e6;
    if (ns > 0 && (value.best_ns == 0 || ns < value.best_ns)) value.best_ns = ns;
  }
  std::vector<size_t> kept(values.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::ranges::stable_sort(
      kept, {}, [&](size_t i) { return values[i].best_ns > 0 ? values[i].best_ns : INFINITY; });
  kept.resize(std::min(kept.size(), kMostValues));
  std::ranges::sort(kept);
  Findings::Parameter parameter{factor.name, factor.effect, std::ssize(values) - std::ssize(kept)};
  for (const size_t i : kept) parameter.values.push_back(values[i]);
  return parameter;
}

std::vector<Findings::Gain> gains_of(const Landscape& landscape) {
  std::vector<Findings::Gain> trials;
  for (size_t row = 0; row < landscape.seconds.size(); ++row) {
    if (const std::optional<double>& ms = landscape.times_ms[row])
      trials.push_back({landscape.seconds[row], *ms * 1e6});
  }
  if (trials.empty()) return {};
  std::ranges::stable_sort(trials, {}, &Findings::Gain::seconds);
  const auto best = std::ranges::min_element(trials, {}, &Findings::Gain::ns);
  std::vector<Findings::Gain> gains;
  for (auto trial = trials.begin(); trial != best; ++trial) {
    if (gains.empty() || trial->ns < (1 - kLeastGain) * gains.back().ns) gains.push_back(*trial);
  }
  gains.push_back(*best);
  return gains;
}

}  // namespace

Findings findings_of(const Landscape& landscape, const std::vector<Factor>& factors) {
  Findings findings{.gains = gains_of(landscape),
                    .seconds = landscape.seconds.empty() ? 0 : std::ranges::max(landscape.seconds),
                    .flops = landscape.about.flops,
                    .bytes = landscape.about.bytes};
  for (const Factor& factor : factors)
    findings.parameters.push_back(parameter_of(factor, landscape));
  return findings;
}

Json to_digits(double value, int digits) {
  const double rounded = number_in(fmt::format("{:.{}g}", value, digits)).value_or(0);
  const bool is_whole = rounded == std::trunc(rounded) && rounded < 1e15;
  return is_whole ? Json(static_cast<int64_t>(rounded)) : Json(rounded);
}

Json to_json(const Findings& findings) {
  Json value = Json::object();
  for (const Findings::Parameter& parameter : findings.parameters) {
    Json one{{"name", parameter.name},
             {"effect", to_digits(parameter.effect, 4)},
             {"values", Json::array()}};
    if (parameter.values_left_out > 0) one["values_left_out"] = parameter.values_left_out;
    for (const auto& [name, tried, best_ns] : parameter.values)
      one["values"].push_back(
          {{"name", name}, {"tried", tried}, {"best_ns", to_digits(best_ns, 5)}});
    value["parameters"].push_back(std::move(one));
  }
  for (const auto& [seconds, ns] : findings.gains)
    value["gains"].push_back({{"seconds", to_digits(seconds, 4)}, {"ns", to_digits(ns, 5)}});
  if (findings.seconds > 0) value["seconds"] = to_digits(findings.seconds, 4);
  if (findings.flops > 0) value["flops"] = findings.flops;
  if (findings.bytes > 0) value["bytes"] = findings.bytes;
  return value;
}

Findings findings_in(const Json& entry) {
  const Json& stored = member(entry, "findings");
  Findings findings{.seconds = amount_of(stored, "seconds"),
                    .flops = amount_of(entry, "flops"),
                    .bytes = amount_of(entry, "bytes")};
  for (const Json& one : member(stored, "parameters")) {
    if (!member(one, "name").is_string()) continue;
    Findings::Parameter parameter{one["name"], std::max(amount_of(one, "effect"), 1.0),
                                  count_of(one, "values_left_out")};
    for (const Json& value : member(one, "values")) {
      if (!member(value, "name").is_string()) continue;
      parameter.values.push_back(
          {value["name"], count_of(value, "tried"), amount_of(value, "best_ns")});
    }
    if (!parameter.values.empty()) findings.parameters.push_back(std::move(parameter));
  }
  for (const Json& gain : member(stored, "gains")) {
    if (const double ns = amount_of(gain, "ns"); ns > 0)
      findings.gains.push_back({amount_of(gain, "seconds"), ns});
  }
  return findings;
}

}  // namespace lwstune::internal::inline tuner
