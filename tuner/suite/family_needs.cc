#include "tuner/suite/family_needs.h"

#include "base/text.h"
#include "tuner/findings/family_times.h"

namespace lwstune::internal::inline tuner {
namespace {

constexpr size_t kUsualVisitedSizes = 24;
constexpr size_t kLeastDrawnSizes = 8;
constexpr size_t kDrawsForAVisitedSize = 16;
constexpr int64_t kSizesForAPercentile = 20;

std::set<LaunchConfig> builds_in_use(const FamilyCases& cases) {
  std::set<LaunchConfig> builds;
  for (const FamilyCase& one : cases) {
    if (one.outcome->entry) builds.insert(build_of(one.outcome->entry->config));
  }
  return builds;
}

// A run was stopped after its search, and before its selector.
bool is_behind(const Selector& selector, const FamilyCases& cases) {
  return std::ranges::any_of(cases, [&](const FamilyCase& one) {
    return one.outcome->entry && one.outcome->entry->date > selector.date;
  });
}

// Empty where there is nothing to choose.
std::string describe_reach(const TuneRun& run, const FamilyCases& cases) {
  if (cases.size() < 2) return "";
  std::deque<SearchProgress> searches;
  std::vector<SearchedSize> searched;
  for (const FamilyCase& one : cases) {
    if (one.outcome->entry)
      searched.push_back({one.one->sizes, one.one->weight,
                          &searches.emplace_back(run.database.current_search(*one.one))});
  }
  const std::vector<SizeTimes> sizes =
      estimated_times(cases.front().one->rules()->family(), searched);
  if (sizes.size() < 2 ||
      std::ranges::none_of(sizes, [](auto& one) { return one.times.size() > 1; }))
    return "";
  std::vector<std::string> shares;
  for (const size_t count : kShownBuildCounts) {
    const double share = best_subset(sizes, count).share;
    shares.push_back(fmt::format("{}: {}", count, share > 0 ? fmt::format("{:.2f}", share) : "-"));
  }
  return fmt::format("{} sizes use {}. Share of the best speed, by the number of builds: {}.",
                     sizes.size(), counted(builds_in_use(cases).size(), "build", "builds"),
                     join(shares, ", "));
}

std::string describe_selector(const Selector& selector) {
  std::string text = fmt::format(
      "its selector has {}, timed at {} sizes and checked at {} awkward ones.",
      counted(selector.builds(), "build", "builds"), selector.timed_sizes, selector.awkward_sizes);
  const SelectorQuality& quality = selector.quality;
  if (quality.sizes == 0) return text + " It has not been timed at any other size.";
  text += fmt::format(" At {} that it did not learn from, it has {:.2f} of the best speed",
                      counted(quality.sizes, "size", "sizes"), quality.share);
  if (quality.sizes >= kSizesForAPercentile)
    text += fmt::format(", and {:.2f} at the 5th percentile", quality.low_share);
  // One that is faster than the best has been left out.
  if (quality.default_share <= 1)
    text += fmt::format("; the default has {:.2f}", quality.default_share);
  return text + ".";
}

}  // namespace

std::vector<std::vector<size_t>> kernels_among(const std::vector<CasePtr>& cases) {
  std::map<std::string, size_t> places;
  std::vector<std::vector<size_t>> kernels;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (cases[i]->rules() == nullptr) continue;
    const auto [at, is_new] = places.emplace(cases[i]->family_hash, kernels.size());
    if (is_new) kernels.emplace_back();
    kernels[at->second].push_back(i);
  }
  // One that has `covers` speaks for them all.
  for (std::vector<size_t>& kernel : kernels)
    std::ranges::stable_partition(kernel,
                                  [&](size_t i) { return covers_of(*cases[i]) != nullptr; });
  return kernels;
}

void remove_outdated_selectors(const TuneRun& run, const std::vector<CasePtr>& kernels) {
  for (const CasePtr& one : kernels) {
    const std::optional<Selector> selector = run.database.selector_for_source(*one);
    const auto vouches = [&](const CasePtr& other) {
      return covers_of(*other) != nullptr && other->family_hash == selector->family_hash &&
             covers_of(*other)->includes(selector->covers);
    };
    if (!selector || std::ranges::any_of(kernels, vouches)) continue;
    run.database.save_selector(*one, std::nullopt);
    if (covers_of(*one) == nullptr)
      run.observer.warn(one->name + ": removed its selector, since the case has no 'covers'");
  }
}

bool needs_choice(const TuneRun& run, const FamilyCases& cases) {
  const int64_t most = run.options.max_builds;
  if (covers_of(*cases.front().one) != nullptr) {
    const std::optional<Selector> selector = run.database.current_selector(*cases.front().one);
    if (!selector || (most > 0 && selector->max_builds != most) || is_behind(*selector, cases))
      return true;
  }
  const auto is_unchosen = [&](const FamilyCase& one) {
    const std::optional<Entry>& entry = one.outcome->entry;
    return entry && (entry->max_builds != most || entry->weight != one.one->weight);
  };
  return most > 0 &&
         (std::ranges::any_of(cases, is_unchosen) || std::ssize(builds_in_use(cases)) > most);
}

std::vector<CasePtr> sizes_to_visit(const TuneRun& run, const FamilyCases& cases, size_t searched) {
  const Case& family = *cases.front().one;
  if (covers_of(family) == nullptr) return {};
  const DeviceLimits limits = run.workload.worker().limits();
  std::set<std::string> keys;
  std::set<Params> known;
  for (const FamilyCase& one : cases) {
    keys.insert(one.one->rules()->builds(limits).key);
    known.insert(one.one->sizes);
  }
  const size_t count =
      std::max(kLeastDrawnSizes, kUsualVisitedSizes - std::min(kUsualVisitedSizes, searched));
  // The largest would take most of every round, so more are drawn and those are dropped.
  const size_t drawn = count + count / 4;
  SizeDraws draws = family.rules()->draws(limits, cases.front().start.seed);
  std::multimap<double, CasePtr> by_volume;
  for (size_t i = 0; i < kDrawsForAVisitedSize * drawn && by_volume.size() < drawn; ++i) {
    const std::optional<SizeValues> sizes = i % 4 == 3 ? draws.round() : draws.random();
    if (!sizes || !known.insert(draws.covers().named(*sizes)).second) continue;
    const CasePtr one = family.rules()->at(draws.covers().named(*sizes), limits);
    // One that is compiled in would need builds of its own.
    if (one && keys.contains(one->rules()->builds(limits).key))
      by_volume.emplace(volume_of(*sizes), one);
  }
  std::vector<CasePtr> visited;
  for (const auto& [volume, one] : by_volume) {
    if (visited.size() < count) visited.push_back(one);
  }
  return visited;
}

std::vector<std::string> summarise_family(const TuneRun& run, const FamilyCases& cases) {
  const Case& family = *cases.front().one;
  std::vector<std::string> lines{describe_reach(run, cases)};
  if (covers_of(family) != nullptr && cases.front().outcome->selector_failure.ok()) {
    const std::optional<Selector> selector = run.database.current_selector(family);
    const char* advice = run.options.budget_seconds > 0
                             ? "Run it again, best with a larger --budget."
                             : "Run it again.";
    lines.push_back(!selector ? fmt::format("it has no selector yet. {}", advice)
                    : is_behind(*selector, cases)
                        ? fmt::format("its selector is older than its winners. {}", advice)
                        : describe_selector(*selector));
  }
  std::erase(lines, "");
  for (std::string& line : lines) line = fmt::format("{}: {}", family.name, line);
  return lines;
}

}  // namespace lwstune::internal::inline tuner
