#include "spec/source/source_bundle.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "spec/source/include_tracer.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

// Headers that each include another twice would grow without end.
constexpr size_t kMostExpandedBytes = size_t{64} << 20;

bool is_pragma_once(std::string_view line) {
  const std::vector<std::string_view> words = words_in(directive_in(line).value_or(""));
  return words.size() == 2 && words[0] == "pragma" && words[1] == "once";
}

}  // namespace

SourceBundle::SourceBundle(const GivenSources<std::string>& given)
    : source_count_(given.texts.size() + given.paths.size()) {
  const auto& [texts, paths, headers, include] = given;
  if (headers.size() % 2 != 0) reject("the header '{}' has no text", headers.back());
  if (source_count_ == 0) reject("a kernel needs at least one source");
  std::string in_memory;
  const auto add = [&](const std::string& name, const std::string& text) {
    names_.push_back(name);
    texts_.push_back(names_.size() > source_count_ ? text : without_raw_string_delimiters(text));
  };
  for (const std::string& text : texts) {
    add("", checked_text(text, "the source"));
    in_memory += texts_.back() + "\n";
  }
  for (const std::string& path : paths) {
    add(path, read_kernel_source(path));
    folders_.push_back(std::filesystem::path(path).parent_path());
  }
  folders_.insert(folders_.end(), include.begin(), include.end());
  for (size_t i = 0; i < headers.size(); i += 2) {
    add(headers[i], checked_text(headers[i + 1], headers[i]));
    in_memory += texts_.back() + "\n";
  }
  const std::vector<std::string> traced = trace_sources(in_memory, paths, include);
  for (const std::string& path : std::span(traced).subspan(paths.size())) {
    const std::string normal = std::filesystem::path(path).lexically_normal();
    const auto in_hand = std::span(names_).subspan(source_count_, headers.size() / 2);
    const auto hider = std::ranges::find_if(in_hand, [&](const std::string& name) {
      return normal == name || normal.ends_with("/" + name);
    });
    if (hider == in_hand.end()) {
      add(path, read_kernel_source(path));
    } else {
      // Files beside it may name it in other ways.
      *hider = normal;
    }
  }
}

BuiltProgram SourceBundle::analysed(std::span<const size_t> sources,
                                    const std::string& options) const {
  std::string text;
  for (const size_t source : sources) text += texts_[source] + "\n";
  return {text, options, std::span(names_).subspan(source_count_),
          std::span(texts_).subspan(source_count_)};
}

SourceBundle::Expanded SourceBundle::expanded(std::span<const size_t> sources) const {
  Expanded program;
  std::vector<size_t> open;
  for (const size_t source : sources) expand(source, open, program);
  return program;
}

void SourceBundle::expand(size_t file, std::vector<size_t>& open, Expanded& program) const {
  // Its guard would have stopped it.
  if (std::ranges::count(open, file) > 0) return;
  if (program.text.size() > kMostExpandedBytes)
    reject("with its headers, the source passes the limit of {} bytes", kMostExpandedBytes);
  open.push_back(file);
  const std::string code = without_comments(texts_[file]);
  const std::vector<std::string_view> lines = split(code, "\n");
  const bool is_once = std::ranges::any_of(lines, is_pragma_once);
  if (is_once)
    program.text += fmt::format("#ifndef LWSTUNE_ONCE_{0}\n#define LWSTUNE_ONCE_{0}\n", file);
  for (const std::string_view line : lines) {
    const std::optional<Include> include = include_in(line);
    if (include && include->name.empty()) program.options = options_for_computed_includes();
    const std::optional<size_t> header =
        include && !include->name.empty()
            ? header_among(names_, file, fmt::format("\"{}\"", include->name))
            : std::nullopt;
    if (header) {
      expand(*header, open, program);
    } else if (!is_pragma_once(line)) {
      program.text.append(line) += '\n';
    }
  }
  if (is_once) program.text += "#endif\n";
  open.pop_back();
}

std::string SourceBundle::options_for_computed_includes() const {
  std::string options = fmt::format(" -DLWSTUNE_SOURCE_{}", hash_text(join(texts_, "\n")));
  for (const std::string& folder : folders_) options += include_option(folder);
  return options;
}

}  // namespace lwstune::internal::inline spec
