#include "workloads/kernel/kernel_case.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "spec/kernel/fields.h"
#include "spec/kernel/kernel_description.h"
#include "spec/kernel/launch_rules.h"
#include "spec/kernel/macro_uses.h"
#include "workloads/kernel/kernel_binder.h"
#include "workloads/kernel/kernel_workload.h"
#include "workloads/kernel/variants_space.h"
#include "workloads/target.h"

namespace lwstune::internal::inline workloads {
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

// That release did not chain comparisons, divided whole numbers for a float too, and defined a
// false flag. So its winner for such a case was found for other work.
bool means_other_than_in_0_2(const KernelVariant& variant) {
  const Params values = first_values(variant);
  return std::ranges::any_of(expressions_of(variant, true), [&](const Expression* one) {
    double value = 0;
    if (one->arithmetic() == Arithmetic::kFloating)
      std::ignore = to_status([&] { value = one->value(values); });
    return one->comparisons().has_chain || value != std::trunc(value);
  });
}

bool tests_a_false_flag(const KernelVariant& variant) {
  return std::ranges::any_of(variant.params, [&](const Parameter& parameter) {
    return parameter.can_be_false() &&
           find_macro_uses({parameter.name}, variant.program.files).tested.contains(parameter.name);
  });
}

// Where the sources lie is no part of the work, and their text has a hash of its own.
Json work_in(Json item) {
  for (const char* name : {"source", "include", "flops", "bytes"}) item.erase(name);
  // A captured case's name holds a hash of its work.
  if (item.erase("captured") > 0) item.erase("name");
  // It only has a type checked.
  if (member(item, "args").is_array()) {
    for (Json& arg : item["args"]) {
      if (arg.is_object()) arg.erase("shape");
    }
  }
  if (item.contains("variants")) {
    for (Json& variant : item["variants"]) variant = work_in(variant);
  }
  return item;
}

// A T1 problem's generated data lie in the user's cache, which is elsewhere on each machine.
bool is_generated(const Json& file) {
  const std::string path = compact_json(file);
  return path.find("/lwstune/generated/") != std::string::npos ||
         path.find("/lwstune-generated-") != std::string::npos;
}

// Of the data, and of the reference's source, whose text has a hash of its own.
void erase_file_names(Json& value, bool only_generated) {
  for (const char* field : {"init", "expected", "source"}) {
    const Json& held = member(value, field);
    if (only_generated && !is_generated(held)) continue;
    if (held.contains("file") || held.is_array() || (held.is_string() && held != "random"))
      value[field] = "file";
  }
  for (const char* field : {"args", "variants"}) {
    if (!member(value, field).is_array()) continue;
    for (Json& one : value[field]) erase_file_names(one, only_generated);
  }
  if (value.contains("reference")) erase_file_names(value["reference"], only_generated);
}

ClRunner& runner_of(Target& target) {
  if (target.opencl() == nullptr)
    reject("an OpenCL kernel needs an OpenCL device, and `cpu` is the native one");
  return *target.opencl();
}

void warn_of(const KernelBinder& binder, const std::string& origin, Target& target) {
  for (const Status& why : binder.left_out()) {
    target.hooks().warn(fmt::format("{}: {} is tuned without {}", origin,
                                    binder.description().config_id, why.message()));
  }
  for (const std::string& text : binder.warnings())
    target.hooks().warn(fmt::format("{}: {}", origin, text));
}

}  // namespace

KernelCase::KernelCase(const Json& item, std::string folder, std::string origin)
    : Case("", std::move(origin)), item_(compact_json(item)), folder_(std::move(folder)) {
  const KernelDescription parsed = parse_kernel_description(item, {folder_});
  config_id = parsed.config_id;
  source_hash_ = parsed.source_hash;
  work_ = {parsed.flops, parsed.bytes};
  keep_meanings(parsed);
  has_sample_data_ = item.contains("sample_data") && as_flag(item["sample_data"]);
  Json work = work_in(item);
  erase_file_names(work, !has_sample_data_);
  std::string rest = compact_json(work);
  work.erase("sizes");
  family_hash_ = hash_text(source_hash_ + compact_json(work));
  const auto add_file = [&](const std::string& file) {
    if (std::ranges::count(files_, file) == 0) files_.push_back(file);
  };
  for (const KernelVariant& variant : parsed.variants) {
    std::ranges::for_each(variant.program.files, add_file);
    if (item.contains("variants")) rest += variant.program.hash;
    if (!variant.zero_when_false.empty()) zero_when_false_[variant.name] = variant.zero_when_false;
  }
  if (parsed.reference) {
    rest += parsed.reference->program.hash;
    std::ranges::for_each(parsed.reference->program.files, add_file);
  }
  for (const KernelBuffer& buffer : parsed.buffers) {
    for (const DataFile& file : {buffer.element.file(), buffer.expected}) {
      if (file.path.empty()) continue;
      add_file(file.path);
      if (!has_sample_data_) rest += hash_text(read_file(file.path, file.offset + file.bytes));
    }
  }
  if (means_other_than_in_0_2(parsed.variants.front())) rest += "chains and fractions";
  if (tests_a_false_flag(parsed.variants.front())) rest += "flags";
  case_hash_ = hash_text(rest);
}

void KernelCase::keep_meanings(const KernelDescription& description) {
  std::map<std::string, std::vector<Parameter>> meanings;
  for (const KernelVariant& variant : description.variants) {
    for (const Parameter& parameter : variant.params) {
      if (!parameter.meanings.empty()) meanings[variant.name].push_back(parameter);
    }
  }
  meanings_ = std::make_shared<const decltype(meanings)>(std::move(meanings));
}

KernelCase::KernelCase(const Json& value)
    : Case(value.at("config_id"), value.at("origin")),
      item_(value.at("item")),
      folder_(value.at("folder")),
      source_hash_(value.at("source_hash")),
      case_hash_(value.at("case_hash")),
      family_hash_(value.at("family_hash")),
      has_sample_data_(value.at("has_sample_data")),
      files_(value.at("files").get<std::vector<std::string>>()),
      work_{value.at("flops"), value.at("bytes")},
      zero_when_false_(value.at("zero_when_false").get<decltype(zero_when_false_)>()),
      skipped_baselines_(value.at("skipped_baselines")),
      why_skipped_(value.at("why_skipped")) {
  keep_meanings(outline(std::nullopt));
}

CasePtr KernelCase::from_json(const Json& value) { return std::make_shared<KernelCase>(value); }

Json KernelCase::to_json() const {
  return {{"kind", kKind},
          {"config_id", config_id},
          {"origin", origin},
          {"item", item_},
          {"folder", folder_},
          {"source_hash", source_hash_},
          {"case_hash", case_hash_},
          {"family_hash", family_hash_},
          {"has_sample_data", has_sample_data_},
          {"files", files_},
          {"flops", work_.flops},
          {"bytes", work_.bytes},
          {"zero_when_false", zero_when_false_},
          {"skipped_baselines", skipped_baselines_},
          {"why_skipped", why_skipped_}};
}

std::vector<std::string> KernelCase::folders() const {
  std::vector<std::string> folders{folder_};
  for (const KernelVariant& variant : outline(std::nullopt).variants)
    folders.insert(folders.end(), variant.program.include.begin(), variant.program.include.end());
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

KernelDescription KernelCase::outline(const std::optional<DeviceLimits>& device) const {
  KernelDescription parsed =
      parse_kernel_description(parse_json(item_, origin), {folder_, device, false});
  for (KernelVariant& variant : parsed.variants) {
    if (zero_when_false_.contains(variant.name))
      variant.zero_when_false = zero_when_false_.at(variant.name);
  }
  return parsed;
}

KernelDescription KernelCase::description(const DeviceLimits& device) const {
  KernelDescription parsed = parse_kernel_description(parse_json(item_, origin), {folder_, device});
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
  const Status status = to_status([&] {
    const KernelBinder binder(description(runner.device().limits), runner);
    // Counting the candidates evaluates their expressions.
    if (scope == Scope::kAllCandidates) return void(binder.space()->size());
    warn_of(binder, origin, target);
  });
  // It will be skipped when its turn comes.
  if (status.code() != StatusCode::kOutOfMemory) require(status);
}

Space::Size KernelCase::check(Target& target) const {
  ClRunner& runner = runner_of(target);
  const KernelBinder binder(description(runner.device().limits), runner);
  for (const Status& why : binder.left_out()) {
    if (why.code() == StatusCode::kBuildFailed) require(why);
  }
  warn_of(binder, origin, target);
  if (!binder.why_not_first().empty()) target.hooks().warn(origin + ": " + binder.why_not_first());
  // Its failure would otherwise show only at the first launch.
  in_context(binder.description().reference ? "field 'reference'" : "the baseline",
             [&] { binder.bind_reference(); });
  return binder.space()->size();
}

ParamValues KernelCase::values_of(const LaunchConfig& config) const {
  const auto found = meanings_->find(config.variant);
  return meanings_of(found == meanings_->end() ? std::span<const Parameter>() : found->second,
                     config.params);
}

std::optional<Recipe> KernelCase::recipe_of(const LaunchConfig& config,
                                            const DeviceLimits& limits) const {
  const KernelDescription parsed = outline(limits);
  const KernelVariant* variant = parsed.find_variant(config.variant);
  if (variant == nullptr || !is_candidate(*variant, config)) return std::nullopt;
  return internal::recipe_of(*variant, config);
}

SpacePtr KernelCase::space_from_json(const Json& value) const {
  return VariantsSpace::from_json(outline(VariantsSpace::device_in(value)), value);
}

std::unique_ptr<Workload> KernelCase::open(Target& target) const {
  ClRunner& runner = runner_of(target);
  return make_kernel_workload(description(runner.device().limits), runner, target.hooks().warn);
}

}  // namespace lwstune::internal::inline workloads
