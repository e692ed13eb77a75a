#include "spec/kernel/variant_source.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "spec/kernel/launch_rules.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

// A guess, from the names that OpenCL C and its compilers keep for themselves.
Truth drivers_define(const std::string& name) {
  if (name == "__OPENCL_VERSION__") return true;
  const std::string lower = lowercase(name.substr(0, name.find_last_not_of('_') + 1));
  if (lower.ends_with("_h") || lower.ends_with("_cl")) return false;  // an include guard
  for (const char* prefix : {"_", "cl_", "clk_", "fp_", "flt_", "dbl_", "m_", "pocl_"}) {
    if (lower.starts_with(prefix)) return std::nullopt;
  }
  return false;
}

// One that is not among `files` is the driver's own, or else the build fails.
std::optional<size_t> header_among(const std::vector<std::string>& files, size_t includer,
                                   std::string_view name) {
  namespace fs = std::filesystem;
  if (!name.starts_with('"') && !name.starts_with('<')) reject("a parameter names a header");
  const fs::path header = name.substr(1, name.size() - 2);
  const fs::path beside = (fs::path(files[includer]).parent_path() / header).lexically_normal();
  auto found = std::ranges::find_if(
      files, [&](const fs::path& file) { return file.lexically_normal() == beside; });
  if (found == files.end()) {
    found = std::ranges::find_if(files, [&](const std::string& file) {
      return file == header || file.ends_with("/" + header.string());
    });
  }
  return found == files.end() ? std::optional<size_t>() : found - files.begin();
}

}  // namespace

SourceSet source_set_of(const KernelVariant& variant) {
  const KernelProgram& program = variant.program;
  SourceSet sources{.units = {{}}, .options = option_words(program.options)};
  for (const std::string& file : program.files) {
    if (sources.files.size() < program.paths.size())
      sources.units[0].push_back(sources.files.size());
    sources.files.push_back(without_comments(read_kernel_source(file)));
  }
  std::map<std::string, Truth> given;
  std::set<std::string> fixed;
  const auto add = [&](const std::string& name, bool can_be_false, bool varies) {
    given[name] = can_be_false && !variant.zero_when_false.contains(name) ? Truth() : Truth(true);
    if (!can_be_false && !varies) fixed.insert("-D" + name);
  };
  for (const Parameter& one : variant.params)
    add(one.name, one.can_be_false(), one.values.size() > 1);
  const ParseContext on_sizes{.sizes = variant.sizes};
  for (const Macro& macro : variant.macros) {
    add(macro.name, !macro.expression && macro.constant == ParamValue(false),
        macro.expression ? !on_sizes.is_fixed(*macro.expression)
                         : value_text(macro.constant).find('{') != std::string::npos);
  }
  // The constraints may rule out the first values, so they need not give every macro one.
  std::ignore = to_status([&] {
    const std::string options = define_options(variant, first_values(variant));
    for (const std::string_view word : split(options, " ")) {
      if (fixed.contains(std::string(word.substr(0, word.find('=')))))
        sources.options.emplace_back(word);
    }
  });
  sources.is_predefined = [given](const std::string& name) {
    return given.contains(name) ? given.at(name) : drivers_define(name);
  };
  sources.find_header = std::bind_front(header_among, program.files);
  return sources;
}

}  // namespace lwstune::internal::inline spec
