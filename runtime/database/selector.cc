#include "runtime/database/selector.h"

#include <nlohmann/json.hpp>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/json_fields.h"

namespace lwstune::internal::inline runtime {
namespace {

// Stored files hold it, so what it covers must never change.
std::string selector_checksum(const Json& value) {
  std::string text;
  for (const char* key :
       {"source_hash", "family", "covers", "example", "limits", "choices", "network"})
    text += compact_json(member(value, key));
  return hash_text(text);
}

double geometric_mean_of(std::span<const double> values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

Selector checked_selector_from(const Json& value) {
  const Json& limits = value.at("limits");
  const Json& quality = member(value, "held_out");
  Selector selector{
      .covers = Covers::from_json(value.at("covers")),
      .example = value.at("example"),
      .limits = {.compute_units = limits.at("compute_units"),
                 .max_group_size = limits.at("group_size"),
                 .max_item_sizes = limits.at("item_sizes"),
                 .local_bytes = limits.at("local_bytes")},
      .origin = origin_of(value),
      .family_hash = text_of(value, "family_hash"),
      .family = text_of(value, "family"),
      .date = text_of(value, "date"),
      .max_builds = count_of(value, "max_builds"),
      .timed_sizes = count_of(value, "timed_sizes"),
      .awkward_sizes = count_of(value, "awkward_sizes"),
      .quality = {count_of(quality, "sizes"), amount_of(quality, "share"),
                  amount_of(quality, "low_share"), amount_of(quality, "default_share")},
      .left_out = texts_of(value, "left_out")};
  for (const Json& choice : value.at("choices")) {
    const std::optional<LaunchConfig> config = config_from(choice);
    if (!config) reject("a choice is not well-formed");
    selector.choices.push_back({*config, choice.value("most", std::vector<int64_t>())});
  }
  selector.network = ScoreNetwork::from_json(value.at("network"), selector.covers.axes().size());
  if (!selector.covers.values_of(selector.example) ||
      selector.network.output.size() != selector.choices.size())
    reject("its parts do not fit together");
  return selector;
}

}  // namespace

SelectorQuality quality_of(std::vector<double> shares, std::span<const double> default_shares) {
  if (shares.empty()) return {};
  std::ranges::sort(shares);
  const double place = 0.05 * static_cast<double>(shares.size() - 1);
  const auto below = static_cast<size_t>(place);
  return {std::ssize(shares), geometric_mean_of(shares),
          std::lerp(shares[below], shares[std::min(below + 1, shares.size() - 1)],
                    place - static_cast<double>(below)),
          default_shares.empty() ? 0 : geometric_mean_of(default_shares)};
}

size_t Selector::builds() const {
  std::set<LaunchConfig> distinct;
  for (const Choice& choice : choices) distinct.insert(build_of(choice.config));
  return distinct.size();
}

Json to_json(const Selector& selector) {
  const DeviceLimits& limits = selector.limits;
  Json value{{"covers", selector.covers.to_json()},
             {"example", selector.example},
             {"limits",
              {{"compute_units", limits.compute_units},
               {"group_size", limits.max_group_size},
               {"item_sizes", limits.max_item_sizes},
               {"local_bytes", limits.local_bytes}}},
             {"choices", Json::array()},
             {"network", selector.network.to_json()},
             {"family", selector.family},
             {"family_hash", selector.family_hash},
             {"date", selector.date},
             {"timed_sizes", selector.timed_sizes},
             {"awkward_sizes", selector.awkward_sizes}};
  put_origin(value, selector.origin);
  for (const Choice& choice : selector.choices) {
    Json& stored = value["choices"].emplace_back(to_json(choice.config));
    if (!choice.most_demands.empty()) stored["most"] = choice.most_demands;
  }
  if (const SelectorQuality& quality = selector.quality; quality.sizes > 0) {
    value["held_out"] = {{"sizes", quality.sizes},
                         {"share", rounded(quality.share, 1e3)},
                         {"low_share", rounded(quality.low_share, 1e3)},
                         {"default_share", rounded(quality.default_share, 1e3)}};
  }
  if (selector.max_builds > 0) value["max_builds"] = selector.max_builds;
  if (!selector.left_out.empty()) value["left_out"] = selector.left_out;
  value["checksum"] = selector_checksum(value);
  return value;
}

std::optional<Selector> selector_from(const Json& value) {
  std::optional<Selector> selector;
  if (text_of(value, "checksum") == selector_checksum(value))
    std::ignore = to_status([&] { selector = checked_selector_from(value); });
  return selector;
}

Json removed_selector(const std::string& source_hash) {
  return {{"source_hash", source_hash}, {"date", date_now()}, {"removed", true}};
}

std::string to_string(const Selector& selector) {
  std::vector<std::string> ranges;
  for (const Covers::Axis& axis : selector.covers.axes()) {
    if (axis.is_range) ranges.push_back(fmt::format("{}={}..{}", axis.name, axis.least, axis.most));
  }
  return fmt::format("{}, {}", join(ranges, " "), counted(selector.builds(), "build", "builds"));
}

LoadedSelector::LoadedSelector(const Selector& selector, const Json& family)
    : covers_(selector.covers), example_(selector.example), network_(selector.network) {
  formulas_.reserve(selector.choices.size());
  for (const Choice& choice : selector.choices) {
    formulas_.emplace_back(family, selector.example, selector.limits, choice.config)
        .limit_demands(choice.most_demands);
  }
}

std::optional<size_t> LoadedSelector::choose(std::span<const int64_t> sizes, KernelLaunch& launch,
                                             const std::function<bool(size_t)>& accepts) const {
  if (!covers_.contains(sizes)) return std::nullopt;
  ScoreNetwork::Scores scores;
  network_.score(sizes, scores);
  for (size_t tried = 0; tried < formulas_.size(); ++tried) {
    // The place rides in the low bits, so that there is no branch to mispredict.
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < formulas_.size(); ++i)
      least = std::min(least, int64_t{scores[i]} * int64_t{kMaxChoices} + static_cast<int64_t>(i));
    const size_t best = static_cast<size_t>(least) % kMaxChoices;
    if (formulas_[best].evaluate(sizes, launch) && (!accepts || accepts(best))) return best;
    scores[best] = INT32_MAX;
  }
  return std::nullopt;
}

}  // namespace lwstune::internal::inline runtime
