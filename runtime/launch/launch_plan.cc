#include "runtime/launch/launch_plan.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/loaded_kernel.h"
#include "runtime/database/lookup_access.h"
#include "spec/kernel/family.h"
#include "spec/kernel/untuned_launch.h"
#include "spec/source/group_use.h"
#include "spec/source/include_tracer.h"

namespace lwstune::internal::inline runtime {
namespace {

// An entry of version 1 has no fingerprint. But for one file without headers, its hash is of the
// text and the suite's options, which begin the recipe's.
SourceMatch match_by_hash(const BuiltProgram& program, const Recipe* recipe,
                          std::string_view hash) {
  if (!program.has_source() || recipe == nullptr || recipe->is_derived ||
      recipe->sources.size() != 1 || hash.size() != hash_text("").size() ||
      program.text().find("include") != std::string::npos)
    return SourceMatch::kUnknown;
  const std::string text(without_byte_order_mark(program.text()));
  for (size_t end = 0; end <= recipe->options.size(); ++end) {
    const bool ends_an_option =
        end == 0 || end == recipe->options.size() || recipe->options[end] == ' ';
    if (ends_an_option && trace_program_text(text, recipe->options.substr(0, end)).hash == hash)
      return SourceMatch::kSame;
  }
  return SourceMatch::kChanged;
}

TunedCode tuned_code(const BuiltProgram& program, const Json& variant, const Recipe* recipe,
                     std::string_view hash) {
  TunedCode code = find_variant_in(program, variant);
  if (variant.is_null()) code.match = match_by_hash(program, recipe, hash);
  return code;
}

// The first macro with which the code was built otherwise than the winner. Empty if there is none.
std::string other_macro(const TunedCode& code, const std::string& options,
                        const ParamValues& params) {
  const MacroValues tuned = macro_values_of(options);
  return code.other_macro_than(options, [&](const std::string& name) {
    return tuned.contains(name) || params.contains(name);
  });
}

bool can_tell_its_groups(const BuiltKernel& kernel) {
  bool cannot = false;
  // Source that cannot be followed may do anything.
  std::ignore = to_status([&] {
    cannot = kernel.program().has_source() &&
             all_readings(kernel.program().source_set(), Excess::kReadEveryArm,
                          [&](const LiveCode& code) {
                            return group_use_of(code_reached_from(outline_of(code), kernel.name()))
                                .reason.empty();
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
    plan_.fallback_status = to_status([&] {
      if (limits_.required) return void(plan_.fallback = limits_.required);
      allowed_ = allowed_local_sizes(find_rules());
      if (!allowed_.empty()) plan_.fallback = allowed_.front();
    });
    // Any later entry for one source is for a form of the case that has been replaced.
    std::set<std::string_view> sources;
    for (const AnswerDetails& entry :
         LookupAccess::entries_for(database_, device_.id, config_id_)) {
      if (sources.insert(entry.source_hash).second && take(entry)) break;
    }
    return plan_;
  }

 private:
  struct Rule {
    KernelVariant variant;
    size_t stage;
    TunedCode code;
  };

  // The caller's hash, if it gave one, counts in place of the program's text.
  TunedCode vouched_for(TunedCode code, std::string_view source_hash) const {
    if (!options_.source_hash.empty())
      code.match = options_.source_hash == source_hash ? SourceMatch::kSame : SourceMatch::kChanged;
    return code;
  }

  bool take(const AnswerDetails& entry) {
    const LaunchConfig& winner = *entry.answer.config;
    const TunedCode code =
        vouched_for(tuned_code(kernel_.program(), described_variant(entry.family, winner.variant),
                               entry.recipe, entry.source_hash),
                    entry.source_hash);
    if (code.match > SourceMatch::kUnknown) plan_.source_changed = true;
    // Unchecked, the source is taken to be that of the case's first entry.
    const bool is_for_this_source =
        code.match == SourceMatch::kSame ||
        (code.match == SourceMatch::kUnknown && !entry.answer.source_changed);
    const std::string options =
        entry.recipe != nullptr ? entry.recipe->options : build_options(winner);
    if (!is_for_this_source || !other_macro(code, options, all_params(winner)).empty())
      return false;
    std::optional<LocalSize> local = winner.lws;
    if (entry.recipe != nullptr && !entry.recipe->is_plain(winner)) {
      const std::vector<Recipe::Stage>& stages = entry.recipe->stages;
      if (std::ranges::count(stages, kernel_.name(), &Recipe::Stage::kernel) != 1) return false;
      local = std::ranges::find(stages, kernel_.name(), &Recipe::Stage::kernel)->local;
    }
    // The global size may show that the caller means another value of a parameter.
    if (local && !allowed_.empty() && std::ranges::count(allowed_, *local) == 0) return false;
    plan_.tuned = local;
    plan_.answer = entry.answer;
    plan_.answer.source_changed = false;
    plan_.answer.source_checked = code.match == SourceMatch::kSame && code.has_all_headers;
    if (entry.selected) {
      // The plan outlives this launch's own config.
      plan_.answer.config = entry.lasting_config;
    } else {
      plan_.answer.match = entry.answer.driver_changed ? Match::kStale : Match::kExact;
    }
    return true;
  }

  // Those of the id's families. Failing that, those of any family that has this very code.
  std::vector<Rule> find_rules() const {
    std::vector<Rule> rules;
    std::vector<std::tuple<const Json*, const Json*, TunedCode>> others;
    for (const Json* family : LookupAccess::families(database_)) {
      for (const Json& variant : member(*family, "variants")) {
        if (!runs_kernel(variant, kernel_.name())) continue;
        TunedCode code = vouched_for(find_variant_in(kernel_.program(), variant),
                                     text_of(*family, "source_hash"));
        if (const std::optional<Params> sizes = sizes_in_id(*family, config_id_)) {
          add_rules(parse_described_variant(variant, *sizes, device_.limits), code, rules);
        } else if (code.match != SourceMatch::kChanged) {
          others.emplace_back(family, &variant, std::move(code));
        }
      }
    }
    if (rules.empty()) {
      for (const auto& [family, variant, code] : others)
        add_rules_of_other_name(*family, *variant, code, rules);
    }
    const auto is_changed = [](const Rule& rule) {
      return rule.code.match == SourceMatch::kChanged;
    };
    if (!std::ranges::all_of(rules, is_changed)) std::erase_if(rules, is_changed);
    return rules;
  }

  // The id gives none of its sizes, so only a rule that needs none can be followed.
  void add_rules_of_other_name(const Json& family, const Json& variant, const TunedCode& code,
                               std::vector<Rule>& rules) const {
    constexpr int64_t kAnySize = 1024;
    Params sizes;
    for (const Json& name : member(family, "sizes")) sizes[name] = kAnySize;
    const size_t first = rules.size();
    add_rules(parse_described_variant(variant, sizes, device_.limits), code, rules);
    for (const Rule& rule : std::span(rules).subspan(first)) {
      if (!sizes.empty() && !allows_any_local_size(rule.variant, rule.stage))
        refuse(
            fmt::format("the suite has a rule for it, in cases named {}", text_of(family, "name")));
    }
  }

  void add_rules(const KernelVariant& variant, const TunedCode& code,
                 std::vector<Rule>& rules) const {
    for (size_t stage = 0; stage < variant.stages.size(); ++stage) {
      if (variant.stages[stage].kernel == kernel_.name()) rules.push_back({variant, stage, code});
    }
  }

  [[noreturn]] void refuse(const std::string& why) const {
    fail(StatusCode::kIllegalLaunch,
         "{}: no entry fits this launch of {}, and the driver may not choose its local size: {}",
         config_id_, kernel_.name(), why);
  }

  // Empty if any is.
  std::vector<LocalSize> allowed_local_sizes(const std::vector<Rule>& rules) const {
    if (rules.empty() && LookupAccess::may_fix_local_size(database_, kernel_.name()) &&
        can_tell_its_groups(kernel_))
      refuse(
          "the database does not say whether the suite fixes it. Run `lwstune tune` on the suite "
          "again, which needs no search");
    std::vector<LocalSize> allowed;
    for (const Rule& rule : rules) {
      if (allows_any_local_size(rule.variant, rule.stage)) continue;
      if (rule.code.match == SourceMatch::kChanged)
        refuse(
            "the suite's rule for it is for other source or options. Tune again, or give the "
            "source's hash");
      std::vector<LocalSize> sizes;
      const Status status = to_status([&] {
        sizes = local_sizes_by_rule(rule.variant, rule.stage,
                                    {rule.code, global_, options_.bounds_checked, limits_});
      });
      if (!status.ok()) refuse(status.message());
      if (allowed.empty()) allowed = sizes;
      std::erase_if(allowed,
                    [&](const LocalSize& size) { return std::ranges::count(sizes, size) == 0; });
      if (allowed.empty()) refuse("the suite has several rules for it");
    }
    return allowed;
  }

  const Database& database_;
  const ClDevice& device_;
  const BuiltKernel& kernel_;
  const KernelLimits& limits_;
  std::string_view config_id_;
  const std::vector<size_t>& global_;
  const LaunchOptions& options_;
  std::vector<LocalSize> allowed_;  // by the rules; empty if any is, or if they do not say
  LaunchPlan plan_;
};

}  // namespace

LaunchPlan plan_launch(const Database& database, const ClDevice& device, const BuiltKernel& kernel,
                       const KernelLimits& limits, std::string_view config_id,
                       const std::vector<size_t>& global, const LaunchOptions& options) {
  return Planner(database, device, kernel, limits, config_id, global, options).plan();
}

void require_built_as_tuned(const BuiltKernel& kernel, const LoadedKernel& tuned,
                            const std::string& options) {
  const TunedCode code =
      tuned_code(kernel.program(), described_variant(tuned.family, tuned.variant()), &tuned.recipe,
                 tuned.source_hash);
  if (code.match == SourceMatch::kChanged) {
    fail(StatusCode::kIllegalLaunch,
         "{} was built from other source or options than were tuned; tune it again", kernel.name());
  }
  const std::string name =
      other_macro(code, options, {tuned.params().begin(), tuned.params().end()});
  if (!name.empty()) {
    fail(StatusCode::kIllegalLaunch,
         "{} was built with another {} than the winner's options give: {}", kernel.name(), name,
         options);
  }
}

}  // namespace lwstune::internal::inline runtime
