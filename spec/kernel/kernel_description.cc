#include "spec/kernel/kernel_description.h"

#include "lwstune/lookup.h"
#include "spec/kernel/elements.h"
#include "spec/kernel/fields.h"
#include "spec/kernel/function.h"
#include "spec/kernel/shared_buffers.h"
#include "spec/source/include_tracer.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr size_t kMaxVariants = 100;

// With the fields in which a variant may differ from its case.
std::vector<std::string> variant_fields(std::vector<std::string> others) {
  others.insert(others.begin(), {"source", "kernel", "function", "name", "define", "params",
                                 "default", "constraints", "global", "local", "stages",
                                 "bounds_checked", "large_groups", "options", "include", "args"});
  return others;
}

std::string as_name(const Json& value) {
  std::string name = as_text(value);
  std::string letters = name;
  std::erase_if(letters, [](char c) { return c == '-' || c == '.'; });
  if (name.empty() || name[0] == '-' || name[0] == '.' || !is_identifier("_" + letters))
    reject("'{}' must be letters, digits and _, and after the first also - and .", name);
  return name;
}

// A field replaces the case's whole, and null removes it.
Json overlaid(Json base, const Json& fields) {
  if (!member(fields, "stages").is_null()) {
    for (const char* name : {"kernel", "function", "global", "local"}) base.erase(name);
  }
  if (fields.contains("kernel")) base.erase("stages");
  for (const auto& [name, value] : fields.items()) {
    base[name] = value;
    if (value.is_null()) base.erase(name);
  }
  return base;
}

class CaseParser {
 public:
  CaseParser(const Json& item, const ReadOptions& options) : item_(item), options_(options) {}

  KernelDescription parse() {
    check_fields(item_,
                 variant_fields({"sizes", "variants", "reference", "tolerance", "flops", "bytes",
                                 "covers", "weight", "captured", "sample_data", "returns"}));
    with_field(item_, "sample_data", [](const Json& value) { as_flag(value); });
    with_field(item_, "sizes", [&](const Json& sizes) { sizes_ = parse_sizes(sizes); });
    if (item_.contains("variants")) {
      read_variants(item_["variants"]);
    } else {
      KernelVariant& only = case_.variants.emplace_back(parse_variant(first_item_ = item_));
      only.name = only.stages.front().kernel;
    }
    with_field(item_, "reference", [&](const Json& value) { read_reference(value); });
    require_one_kind();
    share_buffers(case_);
    if (options_.reads_files) hash_sources();
    read_settings();
    return case_;
  }

 private:
  KernelVariant parse_variant(const Json& item) const {
    return parse_kernel_variant(item, sizes_, options_);
  }

  void require_one_kind() const {
    const auto differs = [&](const KernelVariant& one) {
      return one.is_function() != case_.is_function();
    };
    if (std::ranges::any_of(case_.variants, differs) ||
        (case_.reference && differs(*case_.reference)))
      reject_field("function", "a case runs on one device, so it cannot have a 'kernel' too");
  }

  void read_variants(const Json& list) {
    if (!list.is_array() || list.empty())
      reject_field("variants", "it must be a list of objects, each with a 'name'");
    if (list.size() > kMaxVariants)
      reject_field("variants", "more than the limit of {} variants", kMaxVariants);
    size_t values = 0;
    std::set<std::string> used_defaults;
    bool has_own_defaults = false;
    for (const Json& fields : list) {
      std::string name;
      in_path({field_step("variants"), fmt::format("variant {}", case_.variants.size() + 1)}, [&] {
        check_fields(fields, variant_fields({}));
        with_required_field(fields, "name", [&](const Json& value) {
          name = as_name(value);
          if (case_.find_variant(name) != nullptr) reject("another variant is named '{}'", name);
        });
      });
      const Json item = item_of_variant(item_, fields);
      has_own_defaults = has_own_defaults || fields.contains("default");
      for (const auto& one : member(item, "default").items()) used_defaults.insert(one.key());
      const std::string context = fmt::format("variant '{}'", name);
      KernelVariant& variant =
          case_.variants.emplace_back(in_context(context, [&] { return parse_variant(item); }));
      for (const Parameter& parameter : variant.params) values = count_values(values, parameter);
      variant.name = name;
      variant.context = {context};
      if (case_.variants.size() == 1) first_item_ = item;
    }
    for (const auto& one : member(item_, "default").items()) {
      if (!used_defaults.contains(one.key()) && !has_own_defaults)
        reject_field("default", "'{}' is no variant's parameter", one.key());
    }
  }

  // A name alone is a kernel in the same file. What a reference leaves out, it takes from the case,
  // or failing that from the first variant.
  void read_reference(const Json& value) {
    Json fields =
        value.is_string() ? Json{{case_.is_function() ? "function" : "kernel", value}} : value;
    check_fields(fields,
                 {"source", "kernel", "function", "global", "local", "options", "args", "stages"});
    Json item = first_item_;
    if (item_.contains("global")) item.erase("local");
    for (const char* name :
         {"source", "kernel", "function", "global", "local", "options", "include", "args"}) {
      if (item_.contains(name)) item[name] = item_[name];
    }
    if (item_.contains("kernel") || fields.contains("kernel")) item.erase("stages");
    if (fields.contains("global")) item.erase("local");
    // They could only hint that it needs the baseline's local size.
    if (fields.contains("local") || fields.contains("stages")) item.erase("constraints");
    if (item.contains("stages")) item = overlaid(item, {{"stages", item["stages"]}});
    const Json args = member(fields, "args");
    fields.erase("args");
    item = overlaid(item, fields);
    if (!args.is_null()) move_into_stage(item, args);
    if (member(item, "default").is_object()) {
      for (const char* name : kLocalSizeNames) item["default"].erase(name);
    }
    KernelVariant& reference = case_.reference.emplace(parse_variant(item));
    reference.name = case_.variants.front().name;
    reference.context = {field_step("reference")};
    for (size_t i = 1; i < reference.stages.size(); ++i) reference.stop_searching_local_size(i);
  }

  static void move_into_stage(Json& item, const Json& args) {
    if (item.contains("stages")) reject_field("args", "with 'stages', each stage has its own");
    Json stage = {{"args", args}};
    for (const char* name : {"kernel", "function", "global", "local"}) {
      if (item.contains(name)) stage[name] = item[name];
    }
    item = overlaid(item, {{"stages", Json::array({stage})}});
  }

  // An application must be able to form it, so it has the case's options and not a variant's.
  void hash_sources() {
    case_.source_hash = case_.variants.front().program.hash;
    if (!item_.contains("variants")) return;
    std::vector<std::string> paths;
    std::vector<std::string> include;
    const auto add = [](const std::vector<std::string>& more, std::vector<std::string>& all) {
      for (const std::string& one : more) {
        if (std::ranges::count(all, one) == 0) all.push_back(one);
      }
    };
    for (const KernelVariant& variant : case_.variants) {
      add(variant.program.paths, paths);
      add(variant.program.include, include);
    }
    case_.source_hash =
        trace_kernel_source(paths, options_in(item_), include, case_.is_function()).hash;
  }

  void read_settings() {
    with_field(item_, "tolerance",
               [&](const Json& value) { case_.tolerance = as_tolerance(value); });
    NameScope scope;
    for (const auto& [name, size] : sizes_) scope.add_variable(name);
    const auto amount = [&](const Json& value) {
      const double found = as_expression(value, scope, Arithmetic::kFloating).value(sizes_);
      if (found <= 0) reject("it must be positive");
      return found;
    };
    with_field(item_, "flops", [&](const Json& value) { case_.flops = amount(value); });
    with_field(item_, "bytes", [&](const Json& value) { case_.bytes = amount(value); });
    with_field(item_, "weight", [&](const Json& value) {
      case_.weight = as_expression(value, scope, Arithmetic::kFloating).value(sizes_);
      if (case_.weight < 0) reject("it must not be negative");
    });
    std::string& name = case_.name = case_.variants.front().stages.front().kernel;
    with_field(item_, "kernel", [&](const Json& value) { name = as_name(value); });
    with_field(item_, "function", [&](const Json& value) { name = plain_name(as_text(value)); });
    with_field(item_, "name", [&](const Json& value) { name = as_name(value); });
    case_.device = options_.limits();
    case_.config_id = kernel_config_id(name, sizes_);
  }

  const Json& item_;
  const ReadOptions& options_;
  Params sizes_;
  Json first_item_;
  KernelDescription case_;
};

}  // namespace

const KernelVariant* KernelDescription::find_variant(const std::string& name) const {
  const auto found = std::ranges::find(variants, name, &KernelVariant::name);
  return found == variants.end() ? nullptr : &*found;
}

double KernelDescription::tolerance_of(const KernelBuffer& output, const Member& member) const {
  if (member.tolerance) return *member.tolerance;
  if (is_floating(member.type) || output.is_normalised) return output.tolerance.value_or(tolerance);
  if (output.element.has_floats()) return 0;
  const auto holds_fractions = [](const KernelBuffer& buffer) {
    return buffer.is_checked() && (buffer.element.has_floats() || buffer.is_normalised);
  };
  return output.tolerance.value_or(std::ranges::any_of(buffers, holds_fractions) ? 0 : tolerance);
}

// The case's `default` is for whichever variants have those parameters.
Json item_of_variant(const Json& whole, const Json& fields) {
  Json item = overlaid(whole, fields);
  if (fields.contains("default") || !member(item, "default").is_object()) return item;
  const bool has_free_local_size =
      !(item.contains("stages") ? as_list(item["stages"])[0] : item).contains("local");
  for (const auto& one : whole["default"].items()) {
    const bool applies = std::ranges::count(kLocalSizeNames, one.key()) > 0
                             ? has_free_local_size
                             : member(item, "params").contains(one.key());
    if (!applies) item["default"].erase(one.key());
  }
  return item;
}

KernelDescription parse_kernel_description(const Json& item, const ReadOptions& options) {
  return CaseParser(item, options).parse();
}

Params parse_sizes(const Json& sizes) {
  Params values;
  for (const auto& [name, value] : sizes.items()) {
    if (!is_identifier(name)) reject("'{}' is not a name as C has them", name);
    if (std::ranges::count(kLocalSizeNames, name) > 0) reject("the name '{}' is taken", name);
    values[name] = as_expression(value, {})({});
  }
  return values;
}

}  // namespace lwstune::internal::inline spec
