#include "spec/source/fingerprint.h"

#include <nlohmann/json.hpp>

#include <filesystem>

#include "base/text.h"
#include "spec/source/include_tracer.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline spec {
namespace {

// So much of the code's start has a hash of its own, which makes a search for it quick.
constexpr size_t kStartBytes = 32;

// Without white space and #line, which differ with how files are checked out and joined.
std::string squeezed(std::string_view text) {
  std::string kept;
  for (const std::string_view line : split(text, "\n")) {
    if (directive_in(line).value_or("").starts_with("line ")) continue;
    for (const char c : without_byte_order_mark(line)) {
      if (static_cast<unsigned char>(c) > ' ') kept += c;
    }
  }
  return kept;
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// Where the tuned code begins and ends in `code`. Empty if it is not there.
std::optional<std::pair<size_t, size_t>> find_code(const std::string& code,
                                                   const Json& fingerprint) {
  const Json& bytes = member(fingerprint, "code_bytes");
  if (!bytes.is_number_integer()) return std::nullopt;
  const std::string whole = squeezed(code);
  std::optional<size_t> begin;
  size_t at = 0;
  size_t end = 0;
  for (const std::string_view line : split(code, "\n")) {
    const std::string_view span = std::string_view(whole).substr(at, bytes.get<size_t>());
    if (!begin && member(fingerprint, "code_start") == hash_text(span.substr(0, kStartBytes)) &&
        member(fingerprint, "code") == hash_text(span)) {
      begin = line.data() - code.data();
      end = at + span.size();
    }
    at += squeezed(line).size();
    if (begin && at == end) return std::pair(*begin, line.data() + line.size() - code.data());
  }
  return std::nullopt;
}

}  // namespace

Json fingerprint_of(const std::string& text, const std::vector<std::string>& headers) {
  const std::string code = squeezed(without_comments(text));
  Json fingerprint{{"text", hash_text(squeezed(text))},
                   {"code", hash_text(code)},
                   {"code_start", hash_text(code.substr(0, kStartBytes))},
                   {"code_bytes", code.size()}};
  for (const std::string& path : headers) {
    fingerprint["headers"][file_name(path)].push_back(
        hash_text(squeezed(without_comments(read_kernel_source(path)))));
  }
  return fingerprint;
}

std::string TunedCode::other_macro_than(
    std::string_view options, const std::function<bool(const std::string&)>& counts) const {
  const MacroValues wanted = macro_values_of(options);
  const auto value_in = [](const MacroValues& values, const std::string& name) {
    return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
  };
  MacroValues names = wanted;
  names.insert(given.begin(), given.end());
  std::optional<MacroValues> as_tuned;
  for (const auto& [name, value] : names) {
    if (!counts(name) || !mentions(name) || value_in(given, name) == value_in(wanted, name))
      continue;
    // A binary does not say what it was built with.
    if (alone.files.empty() && !(given.contains(name) && wanted.contains(name))) continue;
    if (!wanted.contains(name) && !as_tuned) {
      SourceSet tuned = alone;
      tuned.options = option_words(options);
      as_tuned = macro_values_of(tuned);
    }
    const auto built = value_in(macros, name);
    if (built == kUnknownToken ||
        built != value_in(wanted.contains(name) ? wanted : as_tuned.value_or(wanted), name))
      return name;
  }
  return "";
}

BuiltProgram::BuiltProgram(std::string text, const std::string& options)
    : text_(std::move(text)),
      options_(option_words(options)),
      headers_(trace_program_text(text_, options).paths),
      code_{without_comments(without_byte_order_mark(text_))} {
  for (const std::string& path : headers_)
    code_.push_back(without_comments(read_kernel_source(path)));
}

BuiltProgram::BuiltProgram(std::string text, const std::string& options,
                           std::span<const std::string> header_names,
                           std::span<const std::string> header_texts)
    : text_(std::move(text)),
      options_(option_words(options)),
      headers_(header_names.begin(), header_names.end()),
      code_{without_comments(text_)} {
  for (const std::string& header : header_texts) code_.push_back(without_comments(header));
}

Json BuiltProgram::fingerprint() const {
  return has_source() ? fingerprint_of(text_, headers_) : Json();
}

SourceSet BuiltProgram::with_code(std::string_view code, std::vector<std::string> options) const {
  std::vector<std::string> paths{""};
  paths.insert(paths.end(), headers_.begin(), headers_.end());
  SourceSet sources{code_,
                    {{0}},
                    std::move(options),
                    drivers_define,
                    std::bind_front(header_among, std::move(paths))};
  sources.files.front() = code;
  return sources;
}

void BuiltProgram::compare_headers(const Json& fingerprint, TunedCode& found) const {
  for (const auto& [name, hashes] : member(fingerprint, "headers").items()) {
    bool is_found = false;
    for (size_t i = 0; i < headers_.size(); ++i) {
      if (file_name(headers_[i]) != name) continue;
      is_found = true;
      if (std::ranges::count(hashes, Json(hash_text(squeezed(code_[i + 1])))) == 0)
        found.match = SourceMatch::kChanged;
    }
    found.has_all_headers = found.has_all_headers && is_found;
  }
}

TunedCode BuiltProgram::find(const Json& fingerprint) const {
  TunedCode found;
  const std::string_view code = code_.front();
  std::pair<size_t, size_t> span{0, code.size()};
  if (has_source() && fingerprint.is_object()) {
    const auto place = find_code(code_.front(), fingerprint);
    const bool is_same = member(fingerprint, "text") == hash_text(squeezed(text_));
    found.match = !place    ? SourceMatch::kChanged
                  : is_same ? SourceMatch::kSame
                            : SourceMatch::kSameCode;
    span = place.value_or(span);
    compare_headers(fingerprint, found);
  }
  found.given = macro_values_of(with_code(code.substr(0, span.first), options_));
  found.macros = macro_values_of(with_code(code.substr(0, span.second), options_));
  if (!has_source()) return found;
  found.alone = with_code(code.substr(span.first, span.second - span.first), {});
  const bool includes = found.alone.files.front().find("include") != std::string::npos;
  for (const std::string& file : std::span(found.alone.files).first(includes ? code_.size() : 1)) {
    for (const std::string_view word : words_in(file)) found.words.emplace(word);
  }
  return found;
}

}  // namespace lwstune::internal::inline spec
