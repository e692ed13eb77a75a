#include "workloads/user/kernel_case.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "lwstune/lookup.h"
#include "workloads/target.h"
#include "workloads/user/case_lint.h"
#include "workloads/user/kernel_binder.h"
#include "workloads/user/kernel_description.h"
#include "workloads/user/kernel_workload.h"
#include "workloads/user/launch_rules.h"

namespace lwstune::internal {
namespace {

// In a kernel's case, only a path begins with a slash, and only an option holds one after -I.
std::string with_root(const std::string& text, const std::string& root) {
  std::string moved;
  for (const char c : text) {
    const std::string_view before =
        std::string_view(moved).substr(0, moved.find_last_not_of(" \t\r\n") + 1);
    const bool is_include_option =
        before == "-I" ||
        (before.ends_with("-I") && trimmed(before.substr(before.size() - 3, 1)).empty());
    if (c == '/' && (moved.empty() || is_include_option)) moved += root;
    moved += c;
  }
  return moved;
}

void move_absolute_paths(Json& value, const std::string& root) {
  if (value.is_structured()) {
    for (Json& part : value) move_absolute_paths(part, root);
  } else if (value.is_string()) {
    value = with_root(value, root);
  }
}

// That release did not chain comparisons, and divided whole numbers for a float too. So its winner
// for such a case was found for other work.
bool means_other_than_in_0_2(const KernelDescription& description) {
  const Params values = first_values(description);
  return std::ranges::any_of(expressions_of(description, true), [&](const Expression* one) {
    double value = 0;
    if (one->arithmetic() == Arithmetic::kFloating)
      std::ignore = to_status([&] { value = one->value(values); });
    return one->comparisons().has_chain || value != std::trunc(value);
  });
}

ClRunner& runner_of(Target& target) {
  if (target.opencl() == nullptr)
    reject("an OpenCL kernel needs an OpenCL device, and `cpu` is the native one");
  return *target.opencl();
}

}  // namespace

KernelCase::KernelCase(const Json& item, std::string folder, std::string origin)
    : Case("", std::move(origin)), item_(compact_json(item)), folder_(std::move(folder)) {
  const KernelDescription parsed = parse_kernel_description(item, folder_);
  config_id = parsed.config_id;
  source_hash_ = parsed.program.hash;
  files_ = parsed.program.files;
  work_ = {parsed.flops, parsed.bytes};
  Json work = item;
  work.erase("flops");
  work.erase("bytes");
  // Where the source lies is no part of the work, and its text has a hash of its own.
  work.erase("source");
  work.erase("include");
  std::string rest = compact_json(work);
  if (parsed.reference) {
    rest += parsed.reference->hash;
    files_.insert(files_.end(), parsed.reference->files.begin(), parsed.reference->files.end());
  }
  for (const KernelArg& arg : parsed.args) {
    for (const std::string& file : {arg.init.file, arg.expected}) {
      if (!file.empty()) rest += hash_text(read_file(files_.emplace_back(file), arg.bytes));
    }
  }
  if (means_other_than_in_0_2(parsed)) rest += "chains and fractions";
  case_hash_ = hash_text(rest);
}

KernelCase::KernelCase(const Json& value)
    : Case(value.at("config_id"), value.at("origin")),
      item_(value.at("item")),
      folder_(value.at("folder")),
      source_hash_(value.at("source_hash")),
      case_hash_(value.at("case_hash")),
      files_(value.at("files").get<std::vector<std::string>>()),
      work_{value.at("flops"), value.at("bytes")},
      skipped_baselines_(value.at("skipped_baselines")),
      why_skipped_(value.at("why_skipped")) {}

CasePtr KernelCase::from_json(const Json& value) { return std::make_shared<KernelCase>(value); }

Json KernelCase::to_json() const {
  return {{"kind", kKind},
          {"config_id", config_id},
          {"origin", origin},
          {"item", item_},
          {"folder", folder_},
          {"source_hash", source_hash_},
          {"case_hash", case_hash_},
          {"files", files_},
          {"flops", work_.flops},
          {"bytes", work_.bytes},
          {"skipped_baselines", skipped_baselines_},
          {"why_skipped", why_skipped_}};
}

std::vector<std::string> KernelCase::folders() const {
  std::vector<std::string> folders{folder_};
  const Json item = parse_json(item_, origin);
  for (const Json& name : member(item, "include")) {
    if (name.is_string())
      folders.push_back(std::filesystem::path(folder_) / name.get<std::string>());
  }
  return folders;
}

CasePtr KernelCase::relocated(const std::string& root) const {
  Json item = parse_json(item_, origin);
  move_absolute_paths(item, root);
  auto moved = std::make_shared<KernelCase>(*this);
  moved->item_ = compact_json(item);
  moved->folder_ = with_root(folder_, root);
  return moved;
}

KernelDescription KernelCase::description() const {
  KernelDescription parsed = parse_kernel_description(parse_json(item_, origin), folder_);
  parsed.skipped_baselines = skipped_baselines_;
  parsed.why_skipped = why_skipped_;
  return parsed;
}

CasePtr KernelCase::with_next_default(const std::string& why) const {
  // Each may take a launch's whole timeout.
  constexpr size_t kMostSkipped = 6;
  if (skipped_baselines_ == kMostSkipped) return nullptr;
  auto next = std::make_shared<KernelCase>(*this);
  if (next->skipped_baselines_++ == 0) next->why_skipped_ = why;
  return next;
}

void KernelCase::validate(Target& target, Scope scope) const {
  ClRunner& runner = runner_of(target);
  const KernelBinder binder(description(), runner);
  // Counting the candidates evaluates their expressions.
  if (scope == Scope::kAllCandidates) {
    binder.space()->size();
    return;
  }
  for (const auto& warnings : {lint_case(binder.description()), binder.check_typedefs()}) {
    for (const std::string& text : warnings) target.hooks().warn(origin + ": " + text);
  }
}

Space::Size KernelCase::check(Target& target) const {
  validate(target, Scope::kDefault);
  return KernelBinder(description(), runner_of(target)).space()->size();
}

std::optional<Recipe> KernelCase::recipe_of(const LaunchConfig& config,
                                            const ClLimits& /*limits*/) const {
  const KernelDescription parsed = description();
  const NdRange range =
      make_range(sizes_of(parsed.program.global, internal::values_of(parsed, config)), config.lws,
                 parsed.bounds_checked);
  return Recipe{values_of(config),
                {parse_json(item_, origin).at("source")},
                build_options(config),
                {{parsed.program.kernel,
                  {range.global.begin(), range.global.begin() + range.dimensions},
                  config.lws}}};
}

SpacePtr KernelCase::space_from_json(const Json& value) const {
  return value.is_array() ? Case::space_from_json(value)
                          : KernelSpace::from_json(description(), value);
}

std::unique_ptr<Workload> KernelCase::open(Target& target) const {
  ClRunner& runner = runner_of(target);
  return make_kernel_workload(description(), runner, target.hooks().warn);
}

}  // namespace lwstune::internal
