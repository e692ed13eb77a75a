#include "formats/c_header/function_object.h"

#include <nlohmann/json.hpp>

#include "backends/host/runner/build_folder.h"
#include "backends/host/runner/host_compiler.h"
#include "base/text.h"
#include "formats/c_header/c_text.h"

namespace lwstune::internal::inline formats {
namespace {

constexpr std::string_view kFeaturesText =
#include "backends/host/runner/processor_features.h.inc"
    ;

// To ask a virtual machine's processor takes microseconds. Each object has this, so it is weak.
ProgramSource features_program() {
  return {fmt::format(R"({}
__attribute__((weak, externally_visible)) unsigned long long {}(void) {{
  static unsigned long long known;
  unsigned long long features = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (features == 0) __atomic_store_n(&known, features = lwt_features_here() | 1ULL << 63, __ATOMIC_RELAXED);
  return features;
}})",
                      kFeaturesText, kFeaturesSymbol),
          "-x c"};
}

}  // namespace

const Case& FunctionObject::case_of(const Json& family) const {
  const std::string name = text_of(family, "name");
  bool is_named = false;
  for (const CasePtr& one : cases_) {
    if (one->name != name || !one->is_function) continue;
    if (one->rules()->family() == family) return *one;
    is_named = true;
  }
  if (!is_named) reject("the suite has no function of this name; give its suite too, or prune it");
  reject("its source or its case has changed since it was tuned; run `lwstune tune` again");
}

std::string FunctionObject::add(const ShippedFamily::OnDevice& device,
                                const ShippedFamily::Tuned& build) {
  const Case& one = case_of(*build.family);
  Params indices = build.config.params;
  for (const auto& [name, index] : build.recipe->indices) indices[name] = index;
  const ProgramSource program = one.rules()->program_for(
      {one.family_hash, build.sizes, build.config.variant, indices, device.compute_units});
  if (program.options.find("=native") != std::string::npos && device.processor != this_processor())
    reject(
        "its options say 'native', and it was tuned on another kind of processor; name that one");
  if (!device.version.starts_with(toolchain_.version) && warned_.insert(one.name).second) {
    warn_(fmt::format(
        "{}: it was checked and timed with {}, but is built with {}; tune it with that --compiler",
        one.name, device.version.substr(0, device.version.rfind(';')), toolchain_.version));
  }
  std::string symbol = fmt::format(
      "lwstune_{}_{}", c_name(one.name),
      hash_text(fmt::format("{} {} {} {}", compact_json(*build.family), build.config.variant,
                            build.recipe->options, device.processor.features)));
  programs_[device.processor].emplace(symbol, program);
  return symbol;
}

void FunctionObject::write(const std::string& path) const {
  const std::string& folder = own_build_folder();
  std::vector<std::string> objects{folder + "/features.o"};
  HostCompiler plain(toolchain_, {architecture()}, folder);
  plain.compile_object(features_program(), kFeaturesSymbol, objects.front());
  for (const auto& [processor, programs] : programs_) {
    HostCompiler compiler(toolchain_, processor, folder);
    for (const auto& [symbol, program] : programs)
      compiler.compile_object(program, symbol,
                              objects.emplace_back(fmt::format("{}/{}.o", folder, symbol)));
  }
  plain.join_objects(objects, folder + "/all.o");
  replace_file(path, read_file(folder + "/all.o", INT64_MAX));
}

}  // namespace lwstune::internal::inline formats
