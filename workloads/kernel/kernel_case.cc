#include "workloads/kernel/kernel_case.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/files.h"
#include "base/text.h"
#include "lwstune/lookup.h"
#include "spec/kernel/family.h"
#include "spec/kernel/fields.h"
#include "spec/kernel/kernel_description.h"
#include "spec/kernel/kernel_space.h"
#include "spec/kernel/launch_formula.h"
#include "spec/kernel/launch_rules.h"
#include "spec/kernel/macro_uses.h"
#include "workloads/kernel/case_form.h"
#include "workloads/kernel/function_call.h"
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

// Stored case hashes depend on it. 0.2.0 did not chain comparisons, divided whole numbers for a
// float too, and defined a false flag. So its winner for such a case was found for other work.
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
  for (const char* name : {"source", "include", "flops", "bytes", "covers", "weight"})
    item.erase(name);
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

void warn_of(const KernelBinder& binder, const std::string& origin, Target& target) {
  for (const Error& why : binder.left_out()) {
    target.hooks().warn(
        {fmt::format("{} is tuned without {}", binder.description().config_id, why.what()),
         {origin}});
  }
  for (const Diagnostic& one : binder.warnings()) target.hooks().warn(one.within({origin}));
}

}  // namespace

KernelCase::KernelCase(const Json& item, const ReadOptions& options, std::string place,
                       std::shared_ptr<const Covers> covers)
    : item_(compact_json(item)), folder_(options.folder), covers_(std::move(covers)) {
  const KernelDescription parsed = parse_kernel_description(item, options);
  config_id = parsed.config_id;
  origin = std::move(place);
  name = parsed.name;
  sizes = parsed.variants.front().sizes;
  is_function = parsed.is_function();
  has_sample_data = item.contains("sample_data") && as_flag(item["sample_data"]);
  work = {parsed.flops, parsed.bytes};
  weight = parsed.weight;
  source_hash_ = parsed.source_hash;
  source_facts_ = compact_json(facts_of_sources(parsed));
  Json hashed = work_in(item);
  erase_file_names(hashed, !has_sample_data);
  std::string rest = compact_json(hashed);
  hashed.erase("sizes");
  family_hash = hash_text(source_hash_ + compact_json(hashed));
  const auto add_file = [&](const std::string& file) {
    if (std::ranges::count(paths_, file) == 0) paths_.push_back(file);
  };
  for (const KernelVariant& variant : parsed.variants) {
    std::ranges::for_each(variant.program.files, add_file);
    std::ranges::for_each(variant.program.libraries, add_file);
    if (item.contains("variants")) rest += variant.program.hash;
  }
  if (parsed.reference) {
    rest += parsed.reference->program.hash;
    std::ranges::for_each(parsed.reference->program.files, add_file);
    std::ranges::for_each(parsed.reference->program.libraries, add_file);
  }
  std::string data;
  for (const KernelBuffer& buffer : parsed.buffers) {
    has_cold_data = has_cold_data || buffer.is_cold;
    for (const DataFile& file : {buffer.element.file(), buffer.expected}) {
      if (file.path.empty() || !options.reads_files) continue;
      add_file(file.path);
      if (!has_sample_data) data += hash_text(read_file(file.path, file.offset + file.bytes));
    }
  }
  rest += data;
  form = form_of_case(hashed, parsed, data);
  if (means_other_than_in_0_2(parsed.variants.front())) rest += "chains and fractions";
  if (tests_a_false_flag(parsed.variants.front())) rest += "flags";
  case_hash = hash_text(rest);
}

KernelCase::KernelCase(const Json& value)
    : item_(value.at("item")),
      source_facts_(value.at("source_facts")),
      folder_(value.at("folder")),
      root_(value.at("root")),
      source_hash_(value.at("source_hash")),
      paths_(value.at("paths").get<std::vector<std::string>>()),
      skipped_baselines_(value.at("skipped_baselines")),
      why_skipped_(value.at("why_skipped")) {
  config_id = value.at("config_id");
  origin = value.at("origin");
  name = value.at("name");
  value.at("sizes").get_to(sizes);
  case_hash = value.at("case_hash");
  family_hash = value.at("family_hash");
  form = form_of(value);
  is_function = value.at("is_function");
  has_cold_data = value.at("has_cold_data");
  has_sample_data = value.at("has_sample_data");
  work = {value.at("flops"), value.at("bytes")};
  weight = value.at("weight");
  is_drawn_ = value.at("is_drawn");
  if (!value.at("covers").is_null())
    covers_ = std::make_shared<Covers>(Covers::from_json(value["covers"]));
}

CasePtr KernelCase::from_json(const Json& value) { return std::make_shared<KernelCase>(value); }

Json KernelCase::to_json() const {
  return {{"kind", kKind},
          {"config_id", config_id},
          {"origin", origin},
          {"name", name},
          {"sizes", sizes},
          {"case_hash", case_hash},
          {"family_hash", family_hash},
          {"form", runtime::to_json(form)},
          {"is_function", is_function},
          {"has_cold_data", has_cold_data},
          {"has_sample_data", has_sample_data},
          {"flops", work.flops},
          {"bytes", work.bytes},
          {"weight", weight},
          {"is_drawn", is_drawn_},
          {"covers", covers_ ? covers_->to_json() : Json()},
          {"item", item_},
          {"source_facts", source_facts_},
          {"folder", folder_},
          {"root", root_},
          {"source_hash", source_hash_},
          {"paths", paths_},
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
  auto moved = std::make_shared<KernelCase>(*this);
  moved->root_ = root;
  for (std::string& path : moved->paths_) path = with_root(path, root);
  return moved;
}

KernelDescription KernelCase::outline(const std::optional<DeviceLimits>& device) const {
  KernelDescription parsed =
      parse_kernel_description(parse_json(item_, origin), {folder_, device, false});
  const Json facts = parse_json(source_facts_, origin);
  for (KernelVariant& variant : parsed.variants)
    facts.at(variant.name).at("zero_when_false").get_to(variant.zero_when_false);
  return parsed;
}

KernelDescription KernelCase::description(const DeviceLimits& device) const {
  Json item = parse_json(item_, origin);
  if (!root_.empty()) move_absolute_paths(item, root_);
  KernelDescription parsed = parse_kernel_description(item, {with_root(folder_, root_), device});
  parsed.family_hash = family_hash;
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

Backend& KernelCase::backend_of(Target& target) const {
  if (is_function && target.host() == nullptr)
    reject({"a C or C++ function runs only on cpu", {flag_step("--device")}});
  if (!is_function && target.opencl() == nullptr)
    reject({.text = "an OpenCL kernel needs an OpenCL device",
            .advice = ", and `cpu` is the native one",
            .cause = "needs_opencl"});
  return target.backend();
}

void KernelCase::validate(Target& target, Scope scope) const {
  const Backend& backend = backend_of(target);
  if (scope == Scope::kCovers) return require_covers_fit(target);
  const std::optional<Error> failure = failure_of([&] {
    const KernelBinder binder(description(backend.limits()), target);
    // Counting the candidates evaluates their expressions.
    if (scope == Scope::kAllCandidates) return void(binder.space()->size());
    warn_of(binder, origin, target);
  });
  // It will be skipped when its turn comes.
  if (failure && failure->code() != StatusCode::kOutOfMemory) throw Error(*failure);
}

void KernelCase::require_covers_fit(Target& target) const {
  const Backend& backend = backend_of(target);
  const DeviceLimits& limits = backend.limits();
  std::vector<SizeValues> ends = draws(limits, 0).ends();
  std::ranges::stable_sort(ends, std::greater(), volume_of);
  for (const SizeValues& end : ends) {
    const Params named = covers_->named(end);
    const std::optional<Error> failure = failure_of([&] {
      require_room(with_sizes(named).description(limits), backend);
      at(named, limits);
    });
    if (failure) {
      reject_field(
          "covers", "at {}{}: {}", sizes_text(named),
          failure->code() == StatusCode::kOutOfMemory ? ", the case does not fit the device" : "",
          failure->what());
    }
  }
}

Space::Size KernelCase::check(Target& target) const {
  const Backend& backend = backend_of(target);
  const KernelBinder binder(description(backend.limits()), target);
  for (const Error& why : binder.left_out()) {
    if (why.code() == StatusCode::kBuildFailed) throw Error(why);
  }
  warn_of(binder, origin, target);
  if (!binder.why_not_first().empty()) target.hooks().warn({binder.why_not_first(), {origin}});
  // Its failure would otherwise show only at the first launch.
  in_context(binder.description().reference ? field_step("reference") : PathStep("the baseline"),
             [&] { binder.bind_reference(); });
  return binder.space()->size();
}

Json KernelCase::family() const {
  Json family = describe_family(parse_json(item_, origin), outline(std::nullopt),
                                parse_json(source_facts_, origin));
  family["source_hash"] = source_hash_;
  return family;
}

BuildSummary KernelCase::builds(const DeviceLimits& limits) const {
  BuildSummary summary;
  for (const KernelVariant& variant : outline(limits).variants) {
    double settings = 1;
    for (const Parameter& one : variant.params)
      settings *= is_macro(one) ? static_cast<double>(one.values.size()) : 1;
    summary.settings += settings;
    for (const Macro& macro : variant.macros) {
      for (const auto& [size, value] : sizes) {
        if (macro.expression
                ? macro.expression->uses(size)
                : value_text(macro.constant).find("{" + size + "}") != std::string::npos)
          summary.key += fmt::format(" {}={}", size, value);
      }
    }
  }
  return summary;
}

std::optional<Recipe> KernelCase::recipe_of(const LaunchConfig& config,
                                            const DeviceLimits& limits) const {
  const KernelDescription parsed = outline(limits);
  const KernelVariant* variant = parsed.find_variant(config.variant);
  if (variant == nullptr || !is_candidate(*variant, config)) return std::nullopt;
  Recipe recipe = internal::recipe_of(*variant, config);
  recipe.config_id = config_id;
  return recipe;
}

std::optional<LaunchConfig> KernelCase::as_candidate(const LaunchConfig& winner,
                                                     const DeviceLimits& limits) const {
  const KernelDescription parsed = outline(limits);
  const KernelVariant* variant = parsed.find_variant(winner.variant);
  if (variant == nullptr) return std::nullopt;
  LaunchConfig config = config_at(*variant, variant->defaults, winner.lws);
  ParamValues values = all_params(winner);
  values.merge(all_params(config));
  values.merge(all_params(config_at(*variant, first_values(*variant))));
  config = {winner.variant, {}, winner.lws};
  for (const auto& [param, value] : values) set_param(config, param, value);
  return is_candidate(*variant, config) ? std::optional(config) : std::nullopt;
}

void KernelCase::look_up_indices(std::vector<LaunchConfig>& configs,
                                 const DeviceLimits& limits) const {
  const KernelDescription parsed = outline(limits);
  for (LaunchConfig& config : configs) {
    if (const KernelVariant* variant = parsed.find_variant(config.variant))
      config = config_at(*variant, config.params, config.lws);
  }
}

SizeDraws KernelCase::draws(const DeviceLimits& limits, uint64_t seed) const {
  return {*covers_, size_conditions_of(outline(limits).variants), seed};
}

std::string KernelCase::selector_hash(const std::string& of_family) const {
  return hash_text(of_family + compact_json(covers_->to_json()) +
                   compact_json(member(parse_json(item_, origin), "weight")));
}

KernelCase KernelCase::with_sizes(const Params& other) const {
  KernelCase moved = *this;
  Json item = parse_json(item_, origin);
  item["sizes"] = moved.sizes = other;
  moved.item_ = compact_json(item);
  moved.config_id = kernel_config_id(name, other);
  moved.is_drawn_ = true;
  return moved;
}

// The suite's `default` may be meant for its own sizes alone.
KernelCase KernelCase::with_default_for(const Params& other, const DeviceLimits& limits) const {
  KernelCase moved = with_sizes(other);
  if (!to_status([&] { has_candidate(moved.outline(limits)); }).ok()) {
    Json item = parse_json(moved.item_, origin);
    item.erase("default");
    for (size_t i = 0; i < member(item, "variants").size(); ++i)
      item["variants"][i].erase("default");
    moved.item_ = compact_json(item);
  }
  return moved;
}

ProgramSource KernelCase::program_for(const FunctionBuild& build) const {
  const DeviceLimits limits = host_limits(build.compute_units);
  const KernelDescription parsed = with_default_for(build.sizes, limits).description(limits);
  const KernelVariant* variant = build.variant.empty() && parsed.reference
                                     ? &*parsed.reference
                                     : parsed.find_variant(build.variant);
  if (variant == nullptr || !is_function) reject("{} has no function '{}'", name, build.variant);
  return FunctionCall(*variant).program(build.indices);
}

CasePtr KernelCase::at(const Params& other, const DeviceLimits& limits) const {
  const auto moved = std::make_shared<KernelCase>(with_default_for(other, limits));
  const KernelDescription parsed = moved->outline(limits);
  moved->work = {parsed.flops, parsed.bytes};
  moved->weight = parsed.weight;
  return has_candidate(parsed) ? moved : nullptr;
}

bool has_candidate(const KernelDescription& description) {
  const KernelSpace::Options options{
      .device = {static_cast<size_t>(description.device.max_group_size),
                 description.device.max_item_sizes}};
  return std::ranges::any_of(description.variants, [&](const KernelVariant& variant) {
    const std::optional<Error> failure = failure_of([&] { KernelSpace(variant, options).first(); });
    if (failure && failure->code() != StatusCode::kIllegalLaunch) throw Error(*failure);
    return !failure;
  });
}

SpacePtr KernelCase::space_from_json(const Json& value) const {
  return VariantsSpace::from_json(outline(VariantsSpace::device_in(value)), value);
}

Trial KernelCase::check_against(Workload& earlier, Target& target,
                                const LaunchConfig& config) const {
  return earlier.check_successor(description(backend_of(target).limits()), target, config);
}

std::unique_ptr<Workload> KernelCase::open(Target& target) const {
  const Backend& backend = backend_of(target);
  // Each of hundreds of drawn sizes would repeat the tuned ones' warnings.
  const WarnOf warn = is_drawn_ ? [](const Diagnostic&) {} : target.hooks().warn;
  return make_kernel_workload(description(backend.limits()), target, warn);
}

}  // namespace lwstune::internal::inline workloads
