// Tells whether a program that an application has built holds the code that was tuned. A database
// is shared, so it keeps only hashes of that code.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.h"
#include "spec/source/preprocessor.h"

namespace lwstune::internal::inline spec {

enum class SourceMatch {
  kSame,
  kUnknown,  // there is no source to compare, or no fingerprint
  kSameCode,  // but with other comments, or among other code
  kChanged,
};

// `headers` are the paths of the files that `text` includes.
Json fingerprint_of(const std::string& text, const std::vector<std::string>& headers);

// A program as the driver describes it.
class BuiltProgram {
 public:
  // `text` is empty for one that was made from a binary. Reads the headers that can be found.
  BuiltProgram(std::string text, const std::string& options);

  bool has_source() const { return !text_.empty(); }
  // True too where the source is not known.
  bool mentions(const std::string& name) const { return !has_source() || words_.contains(name); }
  // Null without a source.
  Json fingerprint() const;
  // Only for one with a source.
  SourceSet source_set() const;

  struct Comparison {
    SourceMatch match = SourceMatch::kUnknown;
    // Those that the tuned code begins with: of the options, and of any text before it.
    std::map<std::string, std::string> macros{};
    std::set<std::string> used{};  // those of them that the tuned code mentions
  };
  Comparison compare(const Json& fingerprint) const;

 private:
  bool has_other_header(const Json& fingerprint) const;

  std::string text_;
  std::vector<std::string> options_;
  std::vector<std::string> headers_;
  std::vector<std::string> code_;  // without comments: the text, and then each header
  std::set<std::string, std::less<>> words_;
};

// A macro's value without spaces or comments, so that two can be compared.
std::string plain_value(std::string_view text);
// That of each -D.
std::map<std::string, std::string> macros_in_options(const std::vector<std::string>& words);

}  // namespace lwstune::internal::inline spec
