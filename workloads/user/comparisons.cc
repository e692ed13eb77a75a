#include "workloads/user/comparisons.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"

namespace lwstune::internal {
namespace {

// Each middle operand is written twice, so nested chains double.
constexpr size_t kLongestExpansion = 20000;
constexpr int kDeepestNesting = 200;

// By how loosely they bind.
enum class Level { kLogic, kEquality, kOrder, kArithmetic };

struct Split {
  std::vector<std::string_view> operands;
  std::vector<std::string_view> operators;
};

std::pair<std::string_view, Level> operator_at(std::string_view text) {
  using enum Level;
  static constexpr std::array<std::pair<std::string_view, Level>, 13> kOperators{
      {{"<<", kArithmetic},
       {">>", kArithmetic},
       {"<=", kOrder},
       {">=", kOrder},
       {"<", kOrder},
       {">", kOrder},
       {"==", kEquality},
       {"!=", kEquality},
       {"&", kLogic},
       {"|", kLogic},
       {"?", kLogic},
       {":", kLogic},
       {",", kLogic}}};
  for (const auto& one : kOperators) {
    if (text.starts_with(one.first)) return one;
  }
  return {text.substr(0, 1), kArithmetic};
}

// Outside parentheses.
Split split_at(Level level, std::string_view text) {
  Split split;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size();) {
    const auto [word, its_level] = operator_at(text.substr(at));
    depth += word == "(" ? 1 : word == ")" ? -1 : 0;
    if (depth == 0 && its_level == level) {
      split.operands.push_back(text.substr(start, at - start));
      split.operators.push_back(word);
      start = at + word.size();
    }
    at += word.size();
  }
  split.operands.push_back(text.substr(start));
  return split;
}

std::string expand(std::string_view text, Level level, int nesting, Comparisons& found);

std::string expand_parentheses(std::string_view text, int nesting, Comparisons& found) {
  std::string expanded;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' && depth++ == 0) {
      expanded += text.substr(start, at + 1 - start);
      start = at + 1;
    } else if (text[at] == ')' && --depth == 0) {
      expanded += expand(text.substr(start, at - start), Level::kLogic, nesting + 1, found);
      start = at;
    }
  }
  return expanded.append(text.substr(start));
}

std::string expand(std::string_view text, Level level, int nesting, Comparisons& found) {
  if (nesting > kDeepestNesting) reject("more than {} levels of parentheses", kDeepestNesting);
  if (level == Level::kArithmetic) return expand_parentheses(text, nesting, found);
  const auto [operands, operators] = split_at(level, text);
  if (level == Level::kEquality && !operators.empty()) {
    const auto ordered = std::ranges::count_if(operands, [](std::string_view operand) {
      return !split_at(Level::kOrder, operand).operators.empty();
    });
    found.mixes_kinds = found.mixes_kinds || (ordered > 0 && ordered < std::ssize(operands));
  }
  const bool is_chain = level != Level::kLogic && operators.size() > 1;
  found.has_chain = found.has_chain || is_chain;
  std::string expanded;
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::string operand =
        expand(operands[i], static_cast<Level>(static_cast<int>(level) + 1), nesting, found);
    expanded += operand;
    if (i == operators.size()) break;
    if (is_chain && i > 0) expanded += "&&" + operand;
    expanded += operators[i];
  }
  if (expanded.size() > kLongestExpansion)
    reject("it is longer than {} characters", kLongestExpansion);
  return is_chain ? "(" + expanded + ")" : expanded;
}

}  // namespace

std::string with_chains_expanded(std::string_view expression, Comparisons& found) {
  return expand(expression, Level::kLogic, 0, found);
}

}  // namespace lwstune::internal
