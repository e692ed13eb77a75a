#include "spec/source/macros.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr size_t kMostExpansionSteps = 8'000'000;
constexpr size_t kBytesInAStep = 32;
// Of one that # or ## makes. Nested calls can double it each time.
constexpr size_t kLongestMadeToken = 1 << 16;
constexpr int kMostNestedCalls = 200;

class Expander {
 public:
  struct Token {
    // kPainted was met inside its own expansion, and so stays as it is. kEnd marks where the
    // expansion of the macro of that name ends.
    enum class Kind { kPlain, kPainted, kEnd };
    std::string text;
    Kind kind = Kind::kPlain;
  };
  using Text = std::deque<Token>;

  Expander(const MacroTable& macros, size_t& steps) : macros_(macros), steps_(steps) {}

  Text expand(Text input, int depth) {
    if (depth > kMostNestedCalls) reject("its macros are nested too deeply");
    Text output;
    while (has_more(input)) {
      Token token = take(input);
      const auto found = macros_.find(token.text);
      if (found == macros_.end() || token.kind == Token::Kind::kPainted ||
          (found->second.parameters && !(has_more(input) && input.front().text == "("))) {
        output.push_back(std::move(token));
        continue;
      }
      const MacroDefinition& macro = found->second;
      const Text body = substitute(
          macro, macro.parameters ? arguments(macro, input) : std::vector<Text>(), depth);
      active_.insert(token.text);
      input.push_front({token.text, Token::Kind::kEnd});
      input.insert(input.begin(), body.begin(), body.end());
    }
    return output;
  }

 private:
  // `waiting` are tokens that will each take a step.
  void spend(size_t steps, size_t waiting = 0) {
    steps_ += steps;
    if (steps_ + waiting > kMostExpansionSteps) reject("its macros expand to too much code");
  }

  static std::string made_token(std::string text) {
    if (text.size() > kLongestMadeToken) reject("its macros make too long a token");
    return text;
  }

  bool has_more(Text& input) {
    for (; !input.empty() && input.front().kind == Token::Kind::kEnd; input.pop_front())
      active_.erase(input.front().text);
    return !input.empty();
  }

  Token take(Text& input) {
    if (!has_more(input)) reject("a call of a macro is not closed");
    spend(1);
    Token token = std::move(input.front());
    input.pop_front();
    if (active_.contains(token.text)) token.kind = Token::Kind::kPainted;
    return token;
  }

  std::vector<Text> arguments(const MacroDefinition& macro, Text& input) {
    const size_t count = macro.parameters->size();
    std::vector<Text> all(1);
    take(input);
    for (int depth = 0;;) {
      Token token = take(input);
      depth += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
      if (depth < 0) break;
      if (depth == 0 && token.text == "," && !(macro.is_variadic && all.size() == count)) {
        all.emplace_back();
      } else {
        all.back().push_back(std::move(token));
      }
    }
    all.resize(count);
    return all;
  }

  Text substitute(const MacroDefinition& macro, const std::vector<Text>& args, int depth) {
    const auto argument = [&](const std::string& name) -> const Text* {
      for (size_t i = 0; i < args.size(); ++i) {
        if ((*macro.parameters)[i] == name) return &args[i];
      }
      return nullptr;
    };
    Text output;
    bool has_left_operand = false;
    for (TokenCursor body(macro.body); !body.is_done();) {
      const bool is_pasted = body.take("##");
      const bool is_quoted = macro.parameters && body.take("#");
      const std::string& name = body.next();
      Text part{{name}};
      if (const Text* given = argument(name))
        part = is_quoted || is_pasted || body.peek() == "##" ? *given : expand(*given, depth + 1);
      size_t bytes = 0;
      for (const Token& token : part) bytes += token.text.size();
      // What is quoted, pasted or empty may never be taken.
      spend(bytes / kBytesInAStep + (is_quoted ? part.size() : 0) +
                (is_pasted || part.empty() ? 1 : 0),
            output.size() + part.size());
      if (is_quoted) part = {quoted(part)};
      const bool joins = is_pasted && has_left_operand && !part.empty();
      has_left_operand = !part.empty() || (is_pasted && has_left_operand);
      if (joins) {
        const Tokens joined = tokens_in(made_token(output.back().text + part.front().text));
        output.pop_back();
        part.pop_front();
        for (const std::string& text : joined) output.push_back({text});
      }
      output.insert(output.end(), part.begin(), part.end());
    }
    return output;
  }

  static Token quoted(const Text& tokens) {
    Tokens words;
    for (const Token& token : tokens) words.push_back(token.text);
    return {made_token('"' + join(words, " ") + '"')};
  }

  const MacroTable& macros_;
  size_t& steps_;
  std::set<std::string> active_;
};

}  // namespace

MacroDefinition parse_definition(std::string_view text) {
  const Tokens tokens = tokens_in(text);
  TokenCursor cursor(tokens);
  MacroDefinition macro;
  if (text.starts_with('(')) {
    Tokens& parameters = macro.parameters.emplace();
    for (TokenCursor list(cursor.take_brackets()); !list.is_done(); list.take(",")) {
      parameters.push_back(list.peek() == "..." ? "__VA_ARGS__" : list.next());
      macro.is_variadic = list.take("...");
    }
  }
  while (!cursor.is_done()) macro.body.push_back(cursor.next());
  return macro;
}

Tokens expand_macros(const Tokens& tokens, const MacroTable& macros, size_t& steps) {
  Expander::Text input;
  for (const std::string& token : tokens) input.push_back({token});
  Tokens output;
  for (Expander::Token& token : Expander(macros, steps).expand(std::move(input), 0))
    output.push_back(std::move(token.text));
  return output;
}

}  // namespace lwstune::internal::inline spec
