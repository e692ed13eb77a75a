#include "tuner/simulate/recorded_sizes.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "spec/kernel/family.h"
#include "spec/kernel/launch_rules.h"

namespace lwstune::internal::inline tuner {
namespace {

ParamValue value_in(const Landscape& landscape, const std::string& name, int64_t number) {
  if (!landscape.labels.contains(name)) return number;
  const std::string text = landscape.text_of(name, number);
  if (lowercase(text) == "true" || lowercase(text) == "false") return lowercase(text) == "true";
  ParamValue value = text;
  std::ignore = to_status([&] { value = parse_number(text); });
  return value;
}

// With the suite's types of values, and its local size. False if the suite does not allow it.
bool make_candidate(const Landscape& landscape, const KernelVariant& variant, LaunchConfig& row) {
  row = with_local_size(std::move(row));
  Params indices;
  for (const auto& [name, number] : row.params) {
    const auto parameter = std::ranges::find(variant.params, name, &Parameter::name);
    if (parameter == variant.params.end())
      reject("its column '{}' is none of the suite's parameters", name);
    const std::optional<int64_t> index = parameter->index_of(value_in(landscape, name, number));
    if (!index) return false;
    indices[name] = *index;
  }
  for (const Parameter& parameter : variant.params) {
    // A later stage's local size need not have been searched.
    if (!indices.contains(parameter.name) && is_macro(parameter) && parameter.values.size() > 1)
      reject("it has no column for the parameter '{}'", parameter.name);
    indices.emplace(parameter.name, parameter.values.front());
  }
  row = config_at(variant, indices, row.lws);
  if (!variant.stages.front().local.empty())
    row.lws = fixed_local_size(variant.stages.front(), variables_of(variant, row));
  return is_candidate(variant, row);
}

Landscape with_candidates(const Landscape& whole, const Landscape& part,
                          const KernelVariant& variant) {
  Landscape kept;
  for (size_t row = 0; row < part.candidates.size(); ++row) {
    LaunchConfig config = part.candidates[row];
    if (!make_candidate(whole, variant, config)) continue;
    kept.candidates.push_back(std::move(config));
    kept.times_ms.push_back(part.times_ms[row]);
    if (!part.builds_ms.empty()) kept.builds_ms.push_back(part.builds_ms[row]);
  }
  return kept;
}

bool has_time(const Landscape& part) {
  return std::ranges::any_of(part.times_ms, &std::optional<double>::has_value);
}

}  // namespace

RecordedSizes::RecordedSizes(const Landscape& landscape, const std::vector<CasePtr>& cases)
    : parts_(split_by_size(landscape, cases.front()->sizes)) {
  const Json variants = cases.front()->rules()->family().at("variants");
  if (variants.size() > 1) reject("its suite has several variants, and a recording is of one");
  const Covers* covers = covers_of(*cases.front());
  std::set<Params> tuned;
  for (const CasePtr& one : cases) tuned.insert(one->sizes);
  for (auto& [sizes, part] : parts_) {
    const std::optional<SizeValues> values =
        covers != nullptr ? covers->values_of(sizes) : std::nullopt;
    const bool is_judged = values && covers->contains(*values) && !tuned.contains(sizes);
    // A suite that only names sizes leaves the rows as they are.
    if ((is_judged || tuned.contains(sizes)) &&
        (covers != nullptr || variants[0].contains("params")))
      part = with_candidates(landscape, part,
                             parse_described_variant(variants[0], sizes, ReadOptions().limits()));
    if (values && is_judged && has_time(part)) untuned_.try_emplace(*values, part);
  }
  for (const CasePtr& one : cases) {
    if (!has_time(parts_[one->sizes]))
      reject("it has no time for the size {}", sizes_text(one->sizes));
    tuned_.emplace_back(parts_[one->sizes]);
  }
}

}  // namespace lwstune::internal::inline tuner
