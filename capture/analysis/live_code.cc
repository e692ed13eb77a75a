#include "capture/analysis/live_code.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "runtime/database/kernel_identity.h"

namespace lwstune::internal {
namespace {

constexpr size_t kMostLines = 2'000'000;
constexpr size_t kMostNestedMacros = 64;
constexpr size_t kMostExpandedTokens = 4096;

bool is_word_part(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

size_t token_length(std::string_view text) {
  if (is_word_part(text[0])) return std::ranges::find_if_not(text, is_word_part) - text.begin();
  if (text[0] == '"' || text[0] == '\'') {
    size_t end = 1;
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  static const std::set<std::string_view> kPairs{
      "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "<%", "%>", "%:"};
  return kPairs.contains(text.substr(0, 2)) ? 2 : 1;
}

Tokens tokens_in(std::string_view line) {
  Tokens tokens;
  while (!line.empty()) {
    const size_t length = token_length(line);
    if (std::isspace(static_cast<unsigned char>(line[0])) == 0)
      tokens.emplace_back(line.substr(0, length));
    line.remove_prefix(length);
  }
  return tokens;
}

bool may_be_predefined(const std::string& name) {
  const auto begins = [&](std::string_view start) { return name.starts_with(start); };
  const auto ends = [&](std::string_view end) { return name.ends_with(end); };
  static const std::set<std::string> kConstants{"CHAR_BIT", "HUGE_VAL", "HUGE_VALF", "INFINITY",
                                                "MAXFLOAT", "NAN",      "NULL",      "true"};
  const bool is_header_guard = std::ranges::any_of(std::array{"_H", "_H_", "_H__"}, ends);
  return !is_header_guard &&
         (kConstants.contains(name) || std::ranges::any_of(std::array{"_MAX", "_MIN"}, ends) ||
          std::ranges::any_of(std::array{"_", "cl_", "cles_", "CL_", "CLK_", "CLANG_", "LLVM_",
                                         "POCL_", "FP_", "FLT_", "DBL_", "HALF_", "M_"},
                              begins));
}

class CodeReader {
 public:
  explicit CodeReader(const ProgramText& program) : program_(program) {}

  LiveCode read() {
    code_.doubt = program_.doubt;
    read_options();
    const std::map<std::string, Macro> given = macros_;
    for (size_t file = 0; file < program_.files.size(); ++file) {
      if (!program_.files[file].name.empty()) continue;
      macros_ = given;
      read_once_.clear();
      read_file(file);
    }
    return std::move(code_);
  }

 private:
  // Empty stands for "perhaps".
  using Truth = std::optional<bool>;

  struct Macro {
    Truth is_defined;
    std::optional<Tokens> value{};  // where it is certain, and takes no arguments
  };
  struct Conditional {
    Truth is_live;        // of the present branch, with those around it
    Truth was_any_taken;  // of this and earlier branches
    std::pair<int, int> brackets_before;
  };

  static Truth both(Truth a, Truth b) {
    return a == false || b == false ? false : a && b ? Truth(true) : Truth();
  }
  static Truth negated(Truth a) { return a ? Truth(!*a) : a; }

  Truth is_live() const { return open_.empty() ? true : open_.back().is_live; }
  void doubt(const std::string& reason) {
    if (code_.doubt.empty()) code_.doubt = reason;
  }

  void read_options() {
    std::vector<std::string> words(1);
    char quote = 0;
    for (const char c : program_.options) {
      if (c == '"' || c == '\'') quote = quote == 0 ? c : quote == c ? 0 : quote;
      const bool is_escaped = words.back().ends_with('\\');
      if (quote != 0 || is_escaped || std::isspace(static_cast<unsigned char>(c)) == 0) {
        words.back() += c;
      } else if (words.back() != "-D" && words.back() != "-U") {
        words.emplace_back();
      }
    }
    for (std::string& word : words) {
      // Drivers differ over what quotes do to a value.
      const bool is_plain =
          std::erase_if(word, [](char c) { return c == '"' || c == '\'' || c == '\\'; }) == 0;
      if (word.starts_with("-U")) macros_[word.substr(2)] = {false};
      if (!word.starts_with("-D")) continue;
      const size_t equals = word.find('=');
      define((equals == word.npos ? word + " 1" : word.replace(equals, 1, " ")).substr(2),
             is_plain ? true : Truth());
    }
  }

  void define(std::string_view text, Truth is_certain) {
    text = trimmed(text);
    Tokens body = tokens_in(text);
    if (body.empty()) return;
    const std::string name = body[0];
    const bool has_arguments = text.substr(name.size()).starts_with('(');
    const auto last = has_arguments ? std::ranges::find(body, ")") : body.begin();
    body.erase(body.begin(), last == body.end() ? last : last + 1);
    code_.macros.emplace(name, body);
    const Truth is_defined_now = is_certain == true || is_defined(name) == true ? true : Truth();
    macros_[name] = {is_defined_now};
    if (is_certain == true && !has_arguments) macros_[name].value = std::move(body);
  }

  Truth is_defined(const std::string& name) const {
    const auto macro = macros_.find(name);
    if (macro != macros_.end()) return macro->second.is_defined;
    return may_be_predefined(name) ? Truth() : false;
  }

  void expand(const Tokens& tokens, Tokens& into, size_t depth) const {
    for (size_t i = 0; i < tokens.size() && into.size() <= kMostExpandedTokens; ++i) {
      const std::string& token = tokens[i];
      const auto macro = macros_.find(token);
      if (token == "defined" && i + 1 < tokens.size()) {
        const bool has_brackets = tokens[i + 1] == "(" && i + 3 < tokens.size();
        const Truth truth = is_defined(tokens[i + (has_brackets ? 2 : 1)]);
        into.emplace_back(!truth ? "unknown" : *truth ? "1" : "0");
        i += has_brackets ? 3 : 1;
      } else if (macro != macros_.end() && macro->second.value && depth < kMostNestedMacros) {
        expand(*macro->second.value, into, depth + 1);
      } else {
        into.push_back(is_identifier(token) && is_defined(token) == false ? "0" : token);
      }
    }
  }

  Truth value_of(const std::string& directive, const Tokens& rest) const {
    if (directive == "else") return true;
    if (rest.empty()) return {};
    if (directive.ends_with("ndef")) return negated(is_defined(rest[0]));
    if (directive.ends_with("def")) return is_defined(rest[0]);
    Tokens expanded;
    expand(rest, expanded, 0);
    return evaluate_condition(expanded);
  }

  void read_conditional(const std::string& directive, const Tokens& rest) {
    Truth was_any_taken = false;
    if (!directive.starts_with("if")) {
      if (open_.empty()) return doubt("its conditionals do not pair up");
      const Conditional closed = open_.back();
      open_.pop_back();
      if (!closed.is_live && closed.brackets_before != brackets_) code_.has_sure_brackets = false;
      was_any_taken = closed.was_any_taken;
    }
    if (directive == "endif") return;
    const Truth value = value_of(directive, rest);
    open_.push_back({both(is_live(), both(negated(was_any_taken), value)),
                     negated(both(negated(was_any_taken), negated(value))), brackets_});
  }

  void read_include(const SourceFile& includer, std::string_view name) {
    for (const SourceFile::Link& link : includer.links) {
      if (includer.text.substr(link.at, link.length) == name) return read_file(link.file);
    }
    doubt("its #include " + std::string(name) + " could not be followed");
  }

  void read_directive(const SourceFile& file, std::string_view text) {
    Tokens rest = tokens_in(text);
    if (rest.empty()) return;
    const std::string directive = rest[0];
    rest.erase(rest.begin());
    text = trimmed(text.substr(directive.size()));
    if (directive.starts_with("if") || directive.starts_with("el") || directive == "endif")
      return read_conditional(directive, rest);
    if (is_live() == false) return;
    if (directive == "define") define(text, is_live());
    if (directive == "undef" && !rest.empty()) macros_[rest[0]] = {is_live() ? false : Truth()};
    if (directive == "include") read_include(file, text);
    if (directive == "include_next" || directive == "import" ||
        (directive == "pragma" && text.starts_with("pop_macro"))) {
      doubt("its #" + directive + " could not be followed");
    }
    if (directive == "pragma" && text == "once" && is_live() == true) read_once_.insert(&file);
  }

  void read_file(size_t index) {
    const SourceFile& file = program_.files.at(index);
    // A header that includes itself in a branch that may be taken adds nothing new.
    if (read_once_.contains(&file) || (!is_live() && reading_.contains(&file))) return;
    if (reading_.count(&file) == kMostNestedMacros) return doubt("a header includes itself");
    const auto mark = reading_.insert(&file);
    std::string_view text = file.text;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    const std::string code = without_comments(text);
    for (const std::string_view line : split(code, "\n")) {
      if (++lines_ > kMostLines) return doubt("it is too long to be read");
      read_line(file, trimmed(line));
    }
    reading_.erase(mark);
  }

  void read_line(const SourceFile& file, std::string_view line) {
    const Tokens tokens = tokens_in(line);
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string& token = tokens[i];
      if (token == "%:" || token == "<%" || token == "%>" ||
          (token == "?" && i > 0 && tokens[i - 1] == "?" && is_live() != false) ||
          (token == "\\" && is_live() != false)) {
        doubt("it has a digraph, a trigraph or a stray backslash");
      }
    }
    if (!tokens.empty() && tokens[0] == "#")
      return read_directive(file, trimmed(line.substr(line.find('#') + 1)));
    if (is_live() == false) return;
    for (const std::string& token : tokens) {
      brackets_.first += token == "{" ? 1 : token == "}" ? -1 : 0;
      brackets_.second += token == "(" ? 1 : token == ")" ? -1 : 0;
      for (const Conditional& open : open_) {
        if (!open.is_live && brackets_.first < open.brackets_before.first)
          code_.has_sure_brackets = false;
      }
      code_.tokens.push_back(token);
    }
  }

  const ProgramText& program_;
  LiveCode code_;
  std::map<std::string, Macro> macros_;
  std::vector<Conditional> open_;
  std::pair<int, int> brackets_{};  // the braces and parentheses that are open
  std::multiset<const SourceFile*> reading_;
  std::set<const SourceFile*> read_once_;
  size_t lines_ = 0;
};

}  // namespace

LiveCode live_code_of(const ProgramText& program) { return CodeReader(program).read(); }

}  // namespace lwstune::internal
