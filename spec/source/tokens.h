// OpenCL C as tokens, and a way to step through them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lwstune::internal::inline spec {

using Tokens = std::vector<std::string>;
using TokenSpan = std::span<const std::string>;

// Of one line that has no comments.
Tokens tokens_in(std::string_view line);

// 1 for an opening bracket of any kind, -1 for a closing one, and else 0.
int bracket_step(std::string_view token);

// Fails where the tokens are not as expected.
class TokenCursor {
 public:
  explicit TokenCursor(TokenSpan tokens) : rest_(tokens) {}

  bool is_done() const { return rest_.empty(); }
  // Empty past the end.
  const std::string& peek(size_t ahead = 0) const;
  const std::string& next();
  bool take(std::string_view token);
  void expect(std::string_view token);
  // Takes an opening bracket and all up to its partner. Gives what lies between them.
  TokenSpan take_brackets();
  // Stops at `end` where that is outside brackets, or at the end of the tokens.
  TokenSpan take_until(std::string_view end);

 private:
  TokenSpan rest_;
};

}  // namespace lwstune::internal::inline spec
