#include "capture/analysis/live_code.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline capture {

std::vector<LiveCode> live_code_of(const ProgramText& program, const CompilerFacts& compiler) {
  if (!program.doubt.empty()) reject("{}", program.doubt);
  SourceSet sources{.options = option_words(program, compiler)};
  for (const SourceFile& file : program.files) {
    if (file.name.empty()) sources.units.push_back({sources.files.size()});
    sources.files.push_back(without_comments(without_byte_order_mark(file.text)));
  }
  sources.is_predefined = [&](const std::string& name) {
    if (std::ranges::count(compiler.undefined, name) > 0) return Truth(false);
    return std::ranges::count(compiler.defined, name) > 0 ? Truth(true) : Truth();
  };
  sources.find_header = [&](size_t includer, std::string_view name) -> std::optional<size_t> {
    const SourceFile& file = program.files[includer];
    for (const SourceFile::Link& link : file.links) {
      if (file.text.substr(link.at, link.length) == name) return link.file;
    }
    reject("its #include {} could not be followed", name);
  };
  std::vector<LiveCode> readings;
  all_readings(sources, Excess::kFail, [&](LiveCode code) {
    readings.push_back(std::move(code));
    return true;
  });
  return readings;
}

std::vector<std::string> option_words(const ProgramText& program, const CompilerFacts& compiler) {
  return spec::option_words(program.options + " " + compiler.added_options);
}

}  // namespace lwstune::internal::inline capture
