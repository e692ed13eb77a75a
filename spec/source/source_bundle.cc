#include "spec/source/source_bundle.h"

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
constexpr ptrdiff_t kMostNestedCopies = 2;

bool is_pragma_once(std::string_view line) {
  const std::vector<std::string_view> words = words_in(directive_in(line).value_or(""));
  return words.size() == 2 && words[0] == "pragma" && words[1] == "once";
}

// Puts each header that is in memory in the place of its #include.
class HeaderInliner {
 public:
  HeaderInliner(std::span<const std::string> names, std::span<const std::string> texts)
      : names_(names), texts_(texts) {}

  std::string inlined(const std::string& source) {
    add(without_comments(source), "");
    if (text_.find("__has_include") != std::string::npos)
      reject("__has_include cannot see a header that is in memory; give its folder instead");
    return std::exchange(text_, "");
  }

 private:
  std::optional<size_t> header_for(const Include& include,
                                   const std::filesystem::path& folder) const {
    for (const auto& place : {include.takes_first_match ? folder : "", std::filesystem::path()}) {
      const auto found =
          std::ranges::find(names_, (place / include.name).lexically_normal().string());
      if (found != names_.end()) return found - names_.begin();
    }
    return std::nullopt;
  }

  void add(const std::string& code, const std::filesystem::path& folder) {
    if (text_.size() > kMostExpandedBytes)
      reject("with its headers, the source passes the limit of {} bytes", kMostExpandedBytes);
    for (const std::string_view line : split(code, "\n")) {
      const std::optional<Include> include = include_in(line);
      if (const auto header = include ? header_for(*include, folder) : std::nullopt) {
        add_header(*header);
      } else if (!is_pragma_once(line)) {
        text_.append(line) += '\n';
      }
    }
  }

  void add_header(size_t header) {
    const std::string code = without_comments(texts_[header]);
    const bool is_once = std::ranges::any_of(split(code, "\n"), is_pragma_once);
    if (is_once)
      text_ += fmt::format("#ifndef LWSTUNE_ONCE_{0}\n#define LWSTUNE_ONCE_{0}\n", header);
    if (std::ranges::count(open_, header) == kMostNestedCopies) {
      // A guard has long stopped the compiler, unless the header means it.
      text_ += "#error a header that is in memory may include itself only once\n";
    } else {
      open_.push_back(header);
      add(code, std::filesystem::path(names_[header]).parent_path());
      open_.pop_back();
    }
    if (is_once) text_ += "#endif\n";
  }

  std::span<const std::string> names_;
  std::span<const std::string> texts_;
  std::vector<size_t> open_;
  std::string text_;
};

std::string joined(const std::vector<std::string>& texts, std::span<const size_t> places) {
  std::string text;
  for (const size_t place : places) text += texts[place] + "\n";
  return text;
}

}  // namespace

SourceBundle::SourceBundle(const GivenSources<std::string>& given) {
  const auto& [texts, paths, headers, include] = given;
  if (headers.size() % 2 != 0) reject("the header '{}' has no text", headers.back());
  if (texts.empty() && paths.empty()) reject("a kernel needs at least one source");
  std::vector<std::string> folders;
  for (const std::string& text : texts) sources_.push_back(checked_text(text, "the source"));
  for (const std::string& path : paths) {
    sources_.push_back(read_kernel_source(path));
    folders.push_back(std::filesystem::path(path).parent_path());
  }
  folders.insert(folders.end(), include.begin(), include.end());
  for (size_t i = 0; i < headers.size(); i += 2) {
    header_names_.push_back(std::filesystem::path(headers[i]).lexically_normal());
    header_texts_.push_back(checked_text(headers[i + 1], headers[i]));
  }
  HeaderInliner inliner(header_names_, header_texts_);
  for (std::string& source : sources_) {
    source = without_raw_string_delimiters(source);
    compiled_.push_back(headers.empty() ? source : inliner.inlined(source));
  }
  first_file_ = header_names_.size();
  const std::string whole = join(compiled_, "\n");
  for (const std::string& path : trace_program_text(whole, "", folders).paths) {
    header_names_.push_back(std::filesystem::absolute(path).lexically_normal());
    header_texts_.push_back(read_kernel_source(path));
    // The working folder comes first for most drivers, and must then do so for all.
    if (std::ranges::none_of(folders,
                             [&](const std::string& one) { return path.starts_with(one); }))
      folders.insert(folders.begin(), "");
  }
  if (whole.find("include") == std::string::npos) return;
  // A binary's key, and a driver's cache, see only the text and the options.
  options_ = fmt::format(" -DLWSTUNE_SOURCE_{}", hash_text(join(header_texts_, "\n")));
  if (header_names_.size() == first_file_) return;
  for (const std::string& folder : folders) {
    if (std::error_code error; folder.empty() || std::filesystem::is_directory(folder, error))
      options_ += include_option(folder);
  }
}

BuiltProgram SourceBundle::analysed(std::span<const size_t> sources,
                                    const std::string& options) const {
  return {joined(sources_, sources), options, header_names_, header_texts_};
}

std::string SourceBundle::text_of(std::span<const size_t> sources) const {
  return joined(compiled_, sources);
}

void SourceBundle::require_unchanged() const {
  for (size_t i = first_file_; i < header_names_.size(); ++i) {
    if (read_kernel_source(header_names_[i]) != header_texts_[i])
      reject("{} has changed since it was first read", header_names_[i]);
  }
}

}  // namespace lwstune::internal::inline spec
