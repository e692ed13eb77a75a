#include "spec/kernel/family.h"

#include <numeric>

#include "lwstune/lookup.h"
#include "spec/kernel/fields.h"
#include "spec/kernel/function.h"
#include "spec/kernel/launch_rules.h"
#include "spec/source/options.h"

namespace lwstune::internal::inline spec {
namespace {

// Only the arguments that depend on the launch, and no value that could be the user's data.
Json launch_args(const KernelVariant& variant, const std::vector<size_t>& places) {
  Json args = Json::array();
  for (const size_t place : places) {
    const KernelArg& arg = variant.args[place];
    if (has_own_count(arg)) {
      std::vector<std::string> factors;
      factors.reserve(arg.extents.size() + 1);
      for (const Expression& extent : arg.extents) factors.push_back("(" + extent.text() + ")");
      if (arg.kind == KernelArg::Kind::kImage)
        factors.push_back(std::to_string(arg.image.channels));
      args.push_back(
          {{"name", arg.name},
           {"type", "u8"},
           {"role", arg.has_buffer() ? "scratch" : "local"},
           {"count", factors.size() == 1 ? arg.extents[0].text() : join(factors, " * ")}});
    }
    for (const ByValue::Element& element : arg.value.elements) {
      if (element.expression && uses_local_size(*element.expression))
        args.push_back({{"type", "f64"}, {"value", element.expression->text()}});
    }
  }
  return args;
}

// For each stage, an expression of the bytes of its local arguments. Null if there is none.
Json local_argument_bytes(const KernelVariant& variant) {
  std::vector<std::string> stages;
  for (const KernelStage& stage : variant.stages) {
    std::string& sum = stages.emplace_back("0");
    for (const size_t place : stage.args) {
      if (const KernelArg& arg = variant.args[place]; arg.kind == KernelArg::Kind::kLocal)
        sum += fmt::format(" + ({}) * {}", arg.extents.front().text(), arg.buffer.element.bytes);
    }
  }
  return std::ranges::count(stages, "0") == std::ssize(stages) ? Json() : Json(stages);
}

Json describe_variant(const Json& item, const KernelVariant& variant) {
  Json described{{"name", variant.name}, {"source", shared_names(variant.program)}};
  for (const char* field : {"kernel", "function", "global", "local", "stages", "params", "define",
                            "default", "constraints", "bounds_checked", "large_groups"}) {
    if (item.contains(field)) described[field] = item[field];
  }
  if (std::string options = split_header_folders(variant.program.options).other_options;
      !options.empty())
    described["options"] = std::move(options);
  if (variant.is_function()) {
    const CSignature signature = c_signature_of(variant);
    described["signature"] = {{"returns", signature.result}, {"args", signature.parameters}};
  }
  std::vector<size_t> all(variant.args.size());
  std::iota(all.begin(), all.end(), 0);
  described["args"] = launch_args(variant, all);
  if (Json bytes = local_argument_bytes(variant); !bytes.is_null())
    described["local_bytes"] = std::move(bytes);
  for (size_t i = 0; variant.has_stages_field && i < variant.stages.size(); ++i) {
    Json& stage = described["stages"][i];
    stage.erase("args");
    // A later stage's local memory decides whether it shares the first's local size.
    std::vector<size_t> locals = variant.stages[i].args;
    std::erase_if(locals,
                  [&](size_t at) { return variant.args[at].kind != KernelArg::Kind::kLocal; });
    if (i > 0) stage["args"] = launch_args(variant, locals);
  }
  return described;
}

}  // namespace

Json facts_of_sources(const KernelDescription& description) {
  Json facts = Json::object();
  for (const KernelVariant& variant : description.variants) {
    const KernelProgram& program = variant.program;
    // A recording's suite has no files.
    const ptrdiff_t sources = std::min(std::ssize(program.paths), std::ssize(program.files));
    const std::vector<std::string> headers(program.files.begin() + sources, program.files.end());
    facts[variant.name] = {{"fingerprint", fingerprint_of(program.text, headers)},
                           {"zero_when_false", variant.zero_when_false}};
  }
  return facts;
}

Json describe_family(const Json& item, const KernelDescription& description, const Json& facts) {
  Json family{{"name", description.name}, {"sizes", Json::array()}, {"variants", Json::array()}};
  for (const auto& [name, size] : description.variants.front().sizes)
    family["sizes"].push_back(name);
  for (size_t i = 0; i < description.variants.size(); ++i) {
    const KernelVariant& variant = description.variants[i];
    const Json whole =
        item.contains("variants") ? item_of_variant(item, item["variants"][i]) : item;
    family["variants"].emplace_back(describe_variant(whole, variant)).update(facts[variant.name]);
  }
  return family;
}

Json describe_bound_kernel(const std::string& config_id, const std::string& kernel,
                           const std::vector<size_t>& global, size_t limit,
                           const std::string& options, Json fingerprint) {
  Json variant{{"name", kernel},
               {"kernel", kernel},
               {"source", "program"},
               {"options", split_header_folders(options).other_options},
               {"global", global},
               {"args", Json::array()},
               {"fingerprint", std::move(fingerprint)}};
  if (limit > 0) variant["constraints"] = fmt::format("LWS_X * LWS_Y * LWS_Z <= {}", limit);
  return {{"name", config_id}, {"sizes", Json::array()}, {"variants", Json::array({variant})}};
}

std::optional<Params> sizes_in_id(const Json& family, std::string_view config_id) {
  const std::vector<std::string_view> parts = split(config_id, "=");
  Params sizes;
  const Status status = to_status([&] {
    for (const Json& name : member(family, "sizes")) {
      std::string_view part = parts.at(sizes.size() + 1);
      sizes[as_text(name)] = parse_integer(take_until(part, '_'));
    }
    if (kernel_config_id(as_text(member(family, "name")), sizes) != config_id) reject("no match");
  });
  return status.ok() ? std::optional(sizes) : std::nullopt;
}

KernelVariant parse_described_variant(const Json& variant, const Params& sizes,
                                      const DeviceLimits& device) {
  KernelVariant parsed = parse_kernel_variant(variant, sizes, {"", device, false});
  parsed.name = as_text(member(variant, "name"));
  for (const Json& flag : member(variant, "zero_when_false"))
    parsed.zero_when_false.insert(as_text(flag));
  return parsed;
}

TunedCode find_variant_in(const BuiltProgram& program, const Json& variant) {
  TunedCode found = program.find(member(variant, "fingerprint"));
  if (found.match == SourceMatch::kUnknown) return found;
  const Json defines = as_list(member(variant, "define"));
  const auto is_fixed = [&](const std::string& name) {
    return !member(variant, "params").contains(name) &&
           std::ranges::none_of(defines,
                                [&](const Json& one) { return one == name || one.contains(name); });
  };
  if (!found.other_macro_than(options_in(variant), is_fixed).empty())
    found.match = SourceMatch::kChanged;
  return found;
}

}  // namespace lwstune::internal::inline spec
