#include "spec/kernel/variant_source.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "spec/kernel/launch_rules.h"
#include "spec/source/include_tracer.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {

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
