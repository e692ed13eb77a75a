// Tells whether a program that an application has built holds the code that was tuned. A database
// is shared, so it keeps only hashes of that code.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "spec/source/macro_values.h"

namespace lwstune::internal::inline spec {

enum class SourceMatch {
  kSame,
  kUnknown,   // there is no source to compare, or no fingerprint
  kSameCode,  // but with other comments, or among other code
  kChanged,
};

// `headers` are the paths of the files that `text` includes.
Json fingerprint_of(const std::string& text, const std::vector<std::string>& headers);

// The part of a program that was tuned, or all of it where that cannot be found.
struct TunedCode {
  SourceMatch match = SourceMatch::kUnknown;
  bool has_all_headers = true;
  MacroValues given{};   // as it begins: by the options, and by any text before it
  MacroValues macros{};  // with its own defaults
  SourceSet alone{};     // without options. It has no files where the source is not known
  std::set<std::string, std::less<>> words{};

  // True too where the source is not known.
  bool mentions(const std::string& name) const {
    return alone.files.empty() || words.contains(name);
  }
  // The first macro that it uses with another value than `options` would give it. Empty if there is
  // none. Only those that `counts` accepts are compared.
  std::string other_macro_than(std::string_view options,
                               const std::function<bool(const std::string&)>& counts) const;
};

// A program as the driver describes it.
class BuiltProgram {
 public:
  // `text` is empty for one that was made from a binary. Reads the headers that can be found.
  BuiltProgram(std::string text, const std::string& options);
  // The same, with these headers alone.
  BuiltProgram(std::string text, const std::string& options,
               std::span<const std::string> header_names,
               std::span<const std::string> header_texts);

  const std::string& text() const { return text_; }
  bool has_source() const { return !text_.empty(); }
  // Null without a source.
  Json fingerprint() const;
  // Only for one with a source.
  SourceSet source_set() const { return with_code(code_.front(), options_); }

  TunedCode find(const Json& fingerprint) const;

 private:
  SourceSet with_code(std::string_view code, std::vector<std::string> options) const;
  void compare_headers(const Json& fingerprint, TunedCode& found) const;

  std::string text_;
  std::vector<std::string> options_;
  std::vector<std::string> headers_;
  std::vector<std::string> code_;  // without comments: the text, and then each header
};

}  // namespace lwstune::internal::inline spec
