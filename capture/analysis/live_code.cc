#include "capture/analysis/live_code.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "capture/analysis/condition.h"
#include "capture/analysis/macros.h"
#include "spec/source/kernel_identity.h"

namespace lwstune::internal {
namespace {

constexpr size_t kMostLines = 2'000'000;
constexpr int kMostNestedIncludes = 64;
constexpr size_t kMostReadings = 64;

class CodeReader {
 public:
  // `guesses` answer the open conditions in turn. It is extended with `false` as more are met.
  CodeReader(const ProgramText& program, const CompilerFacts& compiler, std::vector<bool>& guesses)
      : program_(program), compiler_(compiler), guesses_(guesses) {}

  // Empty where the guesses lead to an #error, and so are not the driver's answers.
  std::optional<LiveCode> read() {
    for (size_t file = 0; file < program_.files.size(); ++file) {
      if (!program_.files[file].name.empty()) continue;
      start_unit();
      read_file(file, 0);
      expand_pending();
    }
    return has_error_ ? std::nullopt : std::optional(std::move(code_));
  }

 private:
  struct Conditional {
    bool is_live;
    bool is_settled;  // no later branch can be live
  };

  bool is_live() const { return !has_error_ && (open_.empty() || open_.back().is_live); }

  void start_unit() {
    macros_.clear();
    read_once_.clear();
    undefined_ = {compiler_.undefined.begin(), compiler_.undefined.end()};
    for (std::string word : option_words(program_, compiler_)) {
      if (word.starts_with("-U")) undefine(word.substr(2));
      if (!word.starts_with("-D")) continue;
      const size_t equals = word.find('=');
      define((equals == word.npos ? word + " 1" : word.replace(equals, 1, " ")).substr(2));
    }
  }

  void define(std::string_view text) { undefined_.erase(define_macro(text, macros_)); }

  void undefine(const std::string& name) {
    macros_.erase(name);
    undefined_.insert(name);
  }

  bool guess(const std::string& condition) {
    const size_t index = guessed_.emplace(condition, guessed_.size()).first->second;
    if (index == guesses_.size()) guesses_.push_back(false);
    return guesses_[index];
  }

  bool is_defined(const std::string& name) {
    return macros_.contains(name) ||
           (!undefined_.contains(name) &&
            (std::ranges::count(compiler_.defined, name) > 0 || guess("defined " + name)));
  }

  bool holds(const std::string& directive, const Tokens& rest) {
    if (directive == "else") return true;
    if (directive.ends_with("def"))
      return is_defined(TokenCursor(rest).next()) != directive.ends_with("ndef");
    Tokens tokens;
    for (TokenCursor cursor(rest); !cursor.is_done();) {
      if (!cursor.take("defined")) {
        tokens.push_back(cursor.next());
        continue;
      }
      const bool has_brackets = cursor.take("(");
      tokens.emplace_back(is_defined(cursor.next()) ? "1" : "0");
      if (has_brackets) cursor.expect(")");
    }
    tokens = expand_macros(tokens, macros_);
    const std::string text = join(tokens, " ");
    // A `defined` that came from a macro is left to a guess, which tries both answers.
    std::ranges::replace_if(
        tokens,
        [&](const std::string& name) { return name != "true" && undefined_.contains(name); },
        std::string("0"));
    const std::optional<int64_t> value = evaluate_constant(tokens);
    return value ? *value != 0 : guess(join(rest, " ") + " as " + text);
  }

  void read_conditional(const std::string& directive, const Tokens& rest) {
    if (directive.starts_with("if")) open_.push_back({false, !is_live()});
    if (open_.empty()) reject("its conditionals do not pair up");
    if (directive == "endif") return open_.pop_back();
    Conditional& branch = open_.back();
    branch.is_live = !branch.is_settled && holds(directive, rest);
    branch.is_settled = branch.is_settled || branch.is_live;
  }

  void read_include(const SourceFile& includer, std::string_view name, int depth) {
    for (const SourceFile::Link& link : includer.links) {
      if (includer.text.substr(link.at, link.length) == name)
        return read_file(link.file, depth + 1);
    }
    reject("its #include {} could not be followed", name);
  }

  void read_directive(const SourceFile& file, std::string_view text, int depth) {
    Tokens rest = tokens_in(text);
    if (rest.empty()) return;
    const std::string directive = rest[0];
    rest.erase(rest.begin());
    text = trimmed(text.substr(directive.size()));
    if (directive.starts_with("if") || directive.starts_with("el") || directive == "endif")
      return read_conditional(directive, rest);
    if (!is_live()) return;
    if (directive == "define" || directive == "undef") expand_pending();
    if (directive == "define") define(text);
    if (directive == "undef") undefine(TokenCursor(rest).next());
    if (directive == "include") read_include(file, text, depth);
    if (directive == "error") has_error_ = true;
    if (directive == "include_next" || directive == "import" ||
        (directive == "pragma" && text.starts_with("pop_macro"))) {
      reject("its #{} could not be followed", directive);
    }
    if (directive == "pragma") code_.pragmas.push_back(rest);
    if (directive == "pragma" && text == "once") read_once_.insert(&file);
  }

  void read_file(size_t index, int depth) {
    const SourceFile& file = program_.files.at(index);
    if (read_once_.contains(&file)) return;
    if (depth > kMostNestedIncludes) reject("a header includes itself");
    std::string_view text = file.text;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    const std::string code = without_comments(text);
    for (const std::string_view line : split(code, "\n")) {
      if (++lines_ > kMostLines) reject("it is too long to be read");
      read_line(file, trimmed(line), depth);
    }
  }

  void read_line(const SourceFile& file, std::string_view line, int depth) {
    static const std::set<std::string> kOddSpellings{"<%", "%>", "<:", ":>", "%:", "\\"};
    const bool is_odd_directive = line.starts_with("%:") || line.starts_with("?\?=");
    const Tokens tokens = is_live() || is_odd_directive ? tokens_in(line) : Tokens();
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (kOddSpellings.contains(tokens[i]) || (tokens[i] == "?" && i > 0 && tokens[i - 1] == "?"))
        reject("it has a digraph, a trigraph or a stray backslash");
    }
    if (line.starts_with('#')) return read_directive(file, trimmed(line.substr(1)), depth);
    pending_.insert(pending_.end(), tokens.begin(), tokens.end());
  }

  void expand_pending() {
    const Tokens expanded = expand_macros(std::exchange(pending_, {}), macros_);
    for (TokenCursor cursor(expanded); !cursor.is_done();) {
      if (cursor.take("_Pragma")) {
        std::string text = join(cursor.take_brackets(), " ");
        std::erase(text, '"');
        code_.pragmas.push_back(tokens_in(text));
      } else {
        code_.tokens.push_back(cursor.next());
      }
    }
  }

  const ProgramText& program_;
  const CompilerFacts& compiler_;
  std::vector<bool>& guesses_;
  std::map<std::string, size_t> guessed_;  // each open condition's index in `guesses_`
  LiveCode code_;
  Tokens pending_;  // not yet expanded, since a macro's arguments may go on in the next line
  MacroTable macros_;
  std::set<std::string> undefined_;
  std::vector<Conditional> open_;
  std::set<const SourceFile*> read_once_;
  size_t lines_ = 0;
  bool has_error_ = false;
};

}  // namespace

std::vector<LiveCode> live_code_of(const ProgramText& program, const CompilerFacts& compiler) {
  if (!program.doubt.empty()) reject("{}", program.doubt);
  std::vector<LiveCode> readings;
  std::vector<bool> guesses;
  for (size_t tried = 0; tried < kMostReadings; ++tried) {
    if (std::optional<LiveCode> code = CodeReader(program, compiler, guesses).read())
      readings.push_back(*std::move(code));
    while (!guesses.empty() && guesses.back()) guesses.pop_back();
    if (guesses.empty() && readings.empty()) reject("its #error could not be explained");
    if (guesses.empty()) return readings;
    guesses.back() = true;
  }
  reject("too many of its conditions depend on the driver");
}

std::vector<std::string> option_words(const ProgramText& program, const CompilerFacts& compiler) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : program.options + " " + compiler.added_options) {
    if (c == '"' || c == '\'') quote = quote == 0 ? c : quote == c ? 0 : quote;
    const bool is_escaped = words.back().ends_with('\\');
    if (quote != 0 || is_escaped || std::isspace(static_cast<unsigned char>(c)) == 0) {
      words.back() += c;
    } else if (words.back() != "-D" && words.back() != "-U" && words.back() != "-I") {
      words.emplace_back();
    }
  }
  for (std::string& word : words)
    std::erase_if(word, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
  std::erase(words, "");
  return words;
}

}  // namespace lwstune::internal
