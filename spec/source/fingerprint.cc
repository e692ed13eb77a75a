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
std::optional<std::pair<size_t, size_t>> find_code(const std::string& code, const Json& fingerprint) {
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

std::string plain_value(std::string_view text) { return squeezed(without_comments(text)); }

std::map<std::string, std::string> macros_in_options(const std::vector<std::string>& words) {
  std::map<std::string, std::string> macros;
  for (std::string_view word : words) {
    if (!word.starts_with("-D")) continue;
    const bool has_value = word.find('=') != std::string_view::npos;
    const std::string name(take_until(word, '=').substr(2));
    macros[name] = has_value ? plain_value(word) : "1";
  }
  return macros;
}

BuiltProgram::BuiltProgram(std::string text, const std::string& options)
    : text_(std::move(text)),
      options_(option_words(options)),
      headers_(trace_program_text(text_, options).paths),
      code_{without_comments(without_byte_order_mark(text_))} {
  for (const std::string& path : headers_)
    code_.push_back(without_comments(read_kernel_source(path)));
  for (const std::string& code : code_) {
    for (const std::string_view word : words_in(code)) words_.emplace(word);
  }
}

Json BuiltProgram::fingerprint() const { return has_source() ? fingerprint_of(text_, headers_) : Json(); }

SourceSet BuiltProgram::source_set() const {
  std::vector<std::string> files{""};
  files.insert(files.end(), headers_.begin(), headers_.end());
  return {code_, {{0}}, options_, drivers_define, std::bind_front(header_among, std::move(files))};
}

bool BuiltProgram::has_other_header(const Json& fingerprint) const {
  for (size_t i = 0; i < headers_.size(); ++i) {
    const Json& tuned = member(member(fingerprint, "headers"), file_name(headers_[i]));
    if (tuned.is_array() && std::ranges::count(tuned, Json(hash_text(squeezed(code_[i + 1])))) == 0)
      return true;
  }
  return false;
}

BuiltProgram::Comparison BuiltProgram::compare(const Json& fingerprint) const {
  Comparison found{SourceMatch::kUnknown, macros_in_options(options_)};
  if (!has_source() || !fingerprint.is_object()) return found;
  found.match = SourceMatch::kChanged;
  const std::string_view code = code_.front();
  const auto span = find_code(code_.front(), fingerprint);
  if (!span || has_other_header(fingerprint)) return found;
  for (const std::string_view line : split(code.substr(0, span->first), "\n")) {
    const std::string_view directive = directive_in(line).value_or("");
    const std::vector<std::string_view> words = words_in(directive);
    if (words.size() < 2) continue;
    // What those do to the tuned code cannot be told.
    if (words[0] == "include" || words[0] == "undef") return found;
    if (words[0] != "define") continue;
    const size_t end = words[1].data() + words[1].size() - directive.data();
    found.macros[std::string(words[1])] = plain_value(directive.substr(end));
  }
  for (size_t i = 0; i < code_.size(); ++i) {
    const std::string_view tuned =
        i == 0 ? code.substr(span->first, span->second - span->first) : std::string_view(code_[i]);
    for (const std::string_view word : words_in(tuned)) {
      if (found.macros.contains(std::string(word))) found.used.emplace(word);
    }
  }
  const bool is_same = member(fingerprint, "text") == hash_text(squeezed(text_));
  found.match = is_same ? SourceMatch::kSame : SourceMatch::kSameCode;
  return found;
}

}  // namespace lwstune::internal::inline spec
