#include "spec/source/readings.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline spec {
namespace {

constexpr size_t kMostGuesses = 6;

struct Guesses {
  std::vector<bool>&
      answers;  // to the open conditions in turn; extended with false as more are met
  Excess excess;
  std::map<std::string, size_t> places{};  // of each condition's answer
};

class CodeReader : Preprocessor {
 public:
  CodeReader(const SourceSet& sources, Guesses& guesses, LiveCode& code, size_t steps)
      : Preprocessor(sources, steps), guesses_(guesses), code_(code) {}

  using Preprocessor::steps;

  // Returns whether it compiles.
  bool read(const std::vector<size_t>& unit) {
    read_unit(unit);
    expand_pending();
    return !has_error();
  }

 private:
  Truth guess(const std::string& condition) override {
    const size_t place = guesses_.places.emplace(condition, guesses_.places.size()).first->second;
    if (place >= kMostGuesses && guesses_.excess == Excess::kReadEveryArm) return std::nullopt;
    if (place == guesses_.answers.size()) guesses_.answers.push_back(false);
    return Truth(guesses_.answers[place]);
  }

  void visit(const std::string& directive, std::string_view rest) override {
    static const std::set<std::string> kOddSpellings{"<%", "%>", "<:", ":>", "%:", "\\"};
    const Tokens tokens = tokens_in(rest);
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (kOddSpellings.contains(tokens[i]) || (tokens[i] == "?" && i > 0 && tokens[i - 1] == "?"))
        reject("it has a digraph, a trigraph or a stray backslash");
    }
    if (directive == "pragma") code_.pragmas.push_back(tokens);
    if (directive.empty()) pending_.insert(pending_.end(), tokens.begin(), tokens.end());
  }

  void before_macros_change() override { expand_pending(); }

  void expand_pending() {
    if (pending_.empty()) return;
    const Tokens tokens = expanded(std::exchange(pending_, {}));
    for (TokenCursor cursor(tokens); !cursor.is_done();) {
      if (cursor.take("_Pragma")) {
        std::string text = join(cursor.take_brackets(), " ");
        std::erase(text, '"');
        code_.pragmas.push_back(tokens_in(text));
      } else {
        const std::string& token = cursor.next();
        code_.tokens.push_back(is_ambiguous(token) ? kUnknownToken : token);
      }
    }
  }

  Guesses& guesses_;
  LiveCode& code_;
  Tokens pending_;  // not yet expanded, since a macro's arguments may go on in the next line
};

}  // namespace

bool all_readings(const SourceSet& sources, Excess excess,
                  const std::function<bool(LiveCode)>& test) {
  std::vector<bool> answers;
  bool has_reading = false;
  size_t steps = 0;
  for (size_t tried = 0; tried < size_t{1} << kMostGuesses; ++tried) {
    Guesses guesses{answers, excess};
    LiveCode code;
    // Answers that lead to an #error are not the driver's.
    if (std::ranges::all_of(sources.units, [&](const auto& unit) {
          CodeReader reader(sources, guesses, code, steps);
          const bool compiles = reader.read(unit);
          steps = reader.steps();
          return compiles;
        })) {
      if (!test(std::move(code))) return false;
      has_reading = true;
    }
    while (!answers.empty() && answers.back()) answers.pop_back();
    if (answers.empty() && !has_reading) reject("its #error could not be explained");
    if (answers.empty()) return true;
    answers.back() = true;
  }
  reject("too many of its conditions depend on the driver");
}

}  // namespace lwstune::internal::inline spec
