#include "runtime/launch/launch_plan.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "runtime/database/loaded_kernel.h"
#include "runtime/database/lookup_access.h"
#include "spec/kernel/family.h"
#include "spec/kernel/untuned_launch.h"
#include "spec/source/group_use.h"
#include "spec/source/options.h"

namespace lwstune::internal::inline runtime {
namespace {

using Macros = std::map<std::string, std::string>;

// The first parameter that the build gives another value. Empty if there is none.
std::string contradicted_param(const LaunchConfig& winner, const Macros& built) {
  for (const auto& [name, value] : all_params(winner)) {
    if (built.contains(name) && built.at(name) != macro_text(value)) return name;
  }
  return "";
}

// Otherwise the source's own default stands, which may be any value.
bool gives_every_param(const LaunchConfig& winner, const BuiltProgram& program, const Macros& built) {
  return !program.has_source() || std::ranges::all_of(all_params(winner), [&](const auto& param) {
    return built.contains(param.first) || param.second == ParamValue(false) ||
           !program.mentions(param.first);
  });
}

bool can_tell_its_groups(const BuiltKernel& kernel) {
  bool cannot = false;
  // Source that cannot be followed may do anything.
  std::ignore = to_status([&] {
    cannot = kernel.program().has_source() &&
             all_readings(kernel.program().source_set(), Excess::kReadEveryArm, [&](const LiveCode& code) {
               return group_use_of(code_reached_from(outline_of(code), kernel.name())).reason.empty();
             });
  });
  return !cannot;
}

bool runs_kernel(const Json& variant, const std::string& kernel) {
  const auto is_it = [&](const Json& stage) { return member(stage, "kernel") == kernel; };
  return is_it(variant) || std::ranges::any_of(member(variant, "stages"), is_it);
}

class Planner {
 public:
  Planner(const Database& database, const ClDevice& device, const BuiltKernel& kernel,
          const KernelLimits& limits, std::string_view config_id, const std::vector<size_t>& global,
          const LaunchOptions& options)
      : database_(database),
        device_(device),
        kernel_(kernel),
        limits_(limits),
        config_id_(config_id),
        global_(global),
        options_(options) {}

  LaunchPlan plan() {
    std::vector<Rule> rules;
    plan_.fallback_status = to_status([&] {
      rules = find_rules();
      plan_.fallback = limits_.required ? limits_.required : local_size_by(rules);
    });
    const bool allows_any = std::ranges::all_of(rules, &Rule::allows_any);
    for (const AnswerDetails& entry : LookupAccess::entries_for(database_, device_.id, config_id_)) {
      if (take(entry, allows_any)) break;
    }
    return plan_;
  }

 private:
  struct Rule {
    KernelVariant variant;
    size_t stage;
    BuiltProgram::Comparison source;

    bool allows_any() const { return allows_any_local_size(variant, stage); }
  };

  // The caller's hash, if it gave one, counts in place of the program's text.
  BuiltProgram::Comparison compare(const Json& variant, std::string_view source_hash) const {
    BuiltProgram::Comparison found = compare_with_variant(kernel_.program(), variant);
    if (!options_.source_hash.empty())
      found.match = options_.source_hash == source_hash ? SourceMatch::kSame : SourceMatch::kChanged;
    return found;
  }

  bool take(const AnswerDetails& entry, bool allows_any) {
    const LaunchConfig& winner = *entry.answer.config;
    const auto source = compare(described_variant(entry.family, winner.variant), entry.source_hash);
    if (source.match > SourceMatch::kUnknown) plan_.source_changed = true;
    // Unchecked, the source is taken to be that of the case's first entry.
    const bool is_for_this_source =
        source.match == SourceMatch::kSame ||
        (source.match == SourceMatch::kUnknown && !entry.answer.source_changed);
    if (!is_for_this_source || !contradicted_param(winner, source.macros).empty()) return false;
    std::optional<LocalSize> local = winner.lws;
    if (entry.recipe != nullptr && !entry.recipe->is_plain(winner)) {
      const std::vector<Recipe::Stage>& stages = entry.recipe->stages;
      if (std::ranges::count(stages, kernel_.name(), &Recipe::Stage::kernel) != 1) return false;
      local = std::ranges::find(stages, kernel_.name(), &Recipe::Stage::kernel)->local;
    }
    const bool agrees_with_rule = plan_.fallback_status.ok() && plan_.fallback == local;
    if (!allows_any && !agrees_with_rule && !gives_every_param(winner, kernel_.program(), source.macros))
      return false;
    plan_.tuned = local;
    plan_.answer = entry.answer;
    plan_.answer.source_changed = false;
    plan_.answer.source_checked = source.match == SourceMatch::kSame;
    plan_.answer.match = entry.answer.driver_changed ? Match::kStale : Match::kExact;
    return true;
  }

  // Those of the id's families. Failing that, those of any family that has this very code.
  std::vector<Rule> find_rules() {
    std::vector<Rule> rules;
    for (const Json* family : LookupAccess::families(database_)) {
      for (const Json& variant : member(*family, "variants")) {
        if (!runs_kernel(variant, kernel_.name())) continue;
        const auto source = compare(variant, text_of(*family, "source_hash"));
        if (const std::optional<Params> sizes = sizes_in_id(*family, config_id_)) {
          add_rules(parse_described_variant(variant, *sizes, device_.limits), source, rules);
        } else if (source.match == SourceMatch::kSame || source.match == SourceMatch::kSameCode) {
          if (fixes_local_size(variant)) other_family_ = text_of(*family, "name");
        }
      }
    }
    const auto is_changed = [](const Rule& rule) { return rule.source.match == SourceMatch::kChanged; };
    if (!std::ranges::all_of(rules, is_changed)) std::erase_if(rules, is_changed);
    return rules;
  }

  static bool fixes_local_size(const Json& variant) {
    const auto fixes = [](const Json& stage) { return stage.contains("local") && stage["local"] != "auto"; };
    return fixes(variant) || std::ranges::any_of(member(variant, "stages"), fixes);
  }

  void add_rules(const KernelVariant& variant, const BuiltProgram::Comparison& source,
                 std::vector<Rule>& rules) const {
    for (size_t stage = 0; stage < variant.stages.size(); ++stage) {
      if (variant.stages[stage].kernel == kernel_.name()) rules.push_back({variant, stage, source});
    }
  }

  [[noreturn]] void refuse(const std::string& why) const {
    fail(StatusCode::kIllegalLaunch, "{}: no entry fits this launch of {}, and the driver may not choose its local size: {}",
         config_id_, kernel_.name(), why);
  }

  std::optional<LocalSize> local_size_by(const std::vector<Rule>& rules) const {
    if (rules.empty() && !other_family_.empty())
      refuse(fmt::format("the suite fixes it, for cases named {}", other_family_));
    if (rules.empty() && LookupAccess::may_fix_local_size(database_, kernel_.name()) &&
        can_tell_its_groups(kernel_))
      refuse("the database does not say whether the suite fixes it. Run `lwstune tune` on the suite again, which needs no search");
    std::optional<LocalSize> local;
    for (const Rule& rule : rules) {
      if (rule.allows_any()) continue;
      if (rule.source.match == SourceMatch::kChanged)
        refuse("the suite's rule for it is for other source or options. Tune again, or give the source's hash");
      LocalSize size{};
      const Status status = to_status([&] {
        size = local_size_by_rule(rule.variant, rule.stage,
                                  {kernel_.program(), rule.source.macros, global_,
                                   options_.bounds_checked, limits_});
      });
      if (!status.ok()) refuse(status.message());
      if (std::exchange(local, size).value_or(size) != size) refuse("the suite has several rules for it");
    }
    return local;
  }

  const Database& database_;
  const ClDevice& device_;
  const BuiltKernel& kernel_;
  const KernelLimits& limits_;
  std::string_view config_id_;
  const std::vector<size_t>& global_;
  const LaunchOptions& options_;
  std::string other_family_;  // has this code under another name, and fixes its local size
  LaunchPlan plan_;
};

}  // namespace

LaunchPlan plan_launch(const Database& database, const ClDevice& device, const BuiltKernel& kernel,
                       const KernelLimits& limits, std::string_view config_id,
                       const std::vector<size_t>& global, const LaunchOptions& options) {
  return Planner(database, device, kernel, limits, config_id, global, options).plan();
}

void require_built_as_tuned(const BuiltKernel& kernel, const TunedKernel& tuned) {
  const auto& loaded = static_cast<const LoadedKernel&>(tuned);
  const auto source =
      compare_with_variant(kernel.program(), described_variant(loaded.family, tuned.variant()));
  if (source.match == SourceMatch::kChanged) {
    fail(StatusCode::kIllegalLaunch,
         "{} was built from other source or options than were tuned; tune it again", kernel.name());
  }
  for (const auto& [name, value] : macros_in_options(option_words(tuned.build_options()))) {
    if (source.macros.contains(name) && source.macros.at(name) != value) {
      fail(StatusCode::kIllegalLaunch, "{} was built with {}={}, and the winner has {}",
           kernel.name(), name, source.macros.at(name), value);
    }
  }
}

}  // namespace lwstune::internal::inline runtime
