#include "formats/t1/python/translate.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/t1/python/operations.h"

namespace lwstune::internal::inline formats::python {
namespace {

// Of the values that are written out, for a part that a suite has no words for.
constexpr size_t kLargestTable = 1024;
// Some operators repeat an operand, so nesting can double the text.
constexpr size_t kLongestText = 200000;

// How tightly a piece of a suite's expression holds together.
enum Binding { kLoose, kOr, kAnd, kNot, kTest, kSum, kProduct, kAtom };

struct Piece {
  std::string text;
  Binding binding = kAtom;
  bool may_be_negative = false;
  bool may_be_fraction = false;

  std::string at_least(Binding least) const { return binding >= least ? text : "(" + text + ")"; }
};

// With what may hold for either operand.
Piece made_of(std::string text, Binding binding, const Piece& a, const Piece& b) {
  if (text.size() > kLongestText) reject("it is too long");
  return {std::move(text), binding, a.may_be_negative || b.may_be_negative,
          a.may_be_fraction || b.may_be_fraction};
}

Piece infix(const Piece& a, std::string_view word, const Piece& b, Binding binding) {
  const std::string right = b.at_least(static_cast<Binding>(binding + 1));
  Piece piece = made_of(fmt::format("{} {} {}", a.at_least(binding), word, right), binding, a, b);
  piece.may_be_negative = piece.may_be_negative || word == "-";
  return piece;
}

Piece test(const Piece& a, std::string_view word, const Piece& b) {
  return {fmt::format("{} {} {}", a.at_least(kSum), word, b.at_least(kSum)), kTest};
}

Piece choice(const Piece& condition, const Piece& a, const Piece& b) {
  return made_of(fmt::format("{} if {} else {}", a.at_least(kOr), condition.at_least(kOr), b.text),
                 kLoose, a, b);
}

Piece floor_of(const Piece& a) {
  if (!a.may_be_fraction) return a;
  return {a.at_least(kProduct) + " // 1", kProduct, a.may_be_negative};
}

Piece ceiling_of(const Piece& a) {
  if (!a.may_be_fraction) return a;
  return {fmt::format("ceil_div({}, 1)", a.text), kAtom, a.may_be_negative};
}

Piece truncation_of(const Piece& a) {
  if (!a.may_be_fraction || !a.may_be_negative) return floor_of(a);
  return choice(test(a, "<", {"0"}), ceiling_of(a), floor_of(a));
}

Piece literal(const Value& value) {
  if (value.is_array()) reject("it gives a list, not one value");
  if (value.is_number())
    return {compact_json(value), value < 0 ? kSum : kAtom, value < 0, value.is_number_float()};
  const auto& text = value.get_ref<const std::string&>();
  // A suite takes a parameter's value such as "4" or "0.5f" for a number.
  if (text.find_first_of("0123456789.+-(") == 0) return {text, kLoose, true, true};
  return {text.find('\'') == std::string::npos ? "'" + text + "'" : '"' + text + '"'};
}

Piece arithmetic(const Piece& a, const std::string& word, const Piece& b) {
  if (word == "and" || word == "or") return infix(a, word, b, word == "or" ? kOr : kAnd);
  if (word == "+" || word == "-") return infix(a, word, b, kSum);
  if (word == "/") return infix(infix(a, "*", literal(1.0), kProduct), "/", b, kProduct);
  if (word == "%" && (a.may_be_negative || b.may_be_negative)) {
    Piece rest = arithmetic(a, "-", arithmetic(arithmetic(a, "//", b), "*", b));
    rest.may_be_negative = b.may_be_negative;
    return rest;
  }
  if (word == "*" || word == "//" || word == "%") return infix(a, word, b, kProduct);
  if (word == "^") return arithmetic(arithmetic(a, "|", b), "-", arithmetic(a, "&", b));
  Piece piece = made_of(fmt::format("{} {} {}", a.at_least(kAtom), word, b.at_least(kAtom)),
                        word == "**" ? kProduct : kLoose, a, b);
  piece.may_be_fraction = piece.may_be_fraction || (word == "**" && b.may_be_negative);
  return piece;
}

class Translator {
 public:
  explicit Translator(const Names& names) : names_(names) {}

  Piece piece_of(const Node& node) const {
    const std::set<std::string> used = parameters_of(node, names_);
    if (used.empty()) return literal(evaluate(node, names_));
    if (node.kind == Node::Kind::kName) return parameter(node.word);
    const std::optional<Piece> piece = handles_text(node) ? std::nullopt : directly(node);
    return piece ? *piece : tabulated(node, used);
  }

 private:
  Piece parameter(const std::string& name) const {
    const Value& values = names_.parameters.at(name);
    return {
        name, kAtom,
        std::ranges::any_of(values, [](const Value& one) { return one.is_number() && one < 0; }),
        std::ranges::any_of(values, &Value::is_number_float)};
  }

  bool is_text(const Node& node) const {
    if (node.kind == Node::Kind::kName && names_.parameters.contains(node.word))
      return std::ranges::any_of(names_.parameters.at(node.word), &Value::is_string);
    if (node.kind == Node::Kind::kLiteral) return node.literal.is_string();
    if (node.kind == Node::Kind::kComparison || node.word == "not") return false;
    return node.word == "str" ||
           std::ranges::any_of(node.parts, [&](const Node& part) { return is_text(part); });
  }

  // A suite can only ask whether a parameter has a given name as its value.
  bool handles_text(const Node& node) const {
    if (std::ranges::none_of(node.parts, [&](const Node& part) { return is_text(part); }))
      return false;
    if (node.kind != Node::Kind::kComparison || node.words.size() > 1) return true;
    const bool is_equality = node.words[0] == "==" || node.words[0] == "!=";
    return !is_equality || node.parts[0].kind != Node::Kind::kName ||
           node.parts[1].kind != Node::Kind::kLiteral;
  }

  std::optional<Piece> directly(const Node& node) const {
    const auto part = [&](size_t i) { return piece_of(node.parts[i]); };
    switch (node.kind) {
      case Node::Kind::kUnary:
        if (node.word == "not") return Piece{"not " + part(0).at_least(kAtom), kNot};
        return node.word == "+" ? part(0)
                                : arithmetic(literal(node.word == "~" ? -1 : 0), "-", part(0));
      case Node::Kind::kBinary:
        return arithmetic(part(0), node.word, part(1));
      case Node::Kind::kComparison:
        return chain(node);
      case Node::Kind::kChoice:
        return choice(part(0), part(1), part(2));
      case Node::Kind::kCall:
        return function(node);
      default:
        return std::nullopt;
    }
  }

  // Empty unless the elements are known, and few.
  std::optional<std::vector<Piece>> elements_of(const Node& node) const {
    std::vector<Piece> elements;
    if (node.kind == Node::Kind::kList) {
      for (const Node& part : node.parts) elements.push_back(piece_of(part));
      return elements;
    }
    if (!parameters_of(node, names_).empty()) return std::nullopt;
    const Value list = evaluate(node, names_);
    if (!list.is_array() || list.size() > kLargestTable) return std::nullopt;
    std::ranges::transform(list, std::back_inserter(elements), literal);
    return elements;
  }

  // "a, b".
  static Piece listed(const std::vector<Piece>& elements) {
    Piece all;
    for (const Piece& one : elements) {
      std::string text = std::exchange(all.text, {});
      text.append(text.empty() ? "" : ", ").append(one.text);
      all = made_of(std::move(text), kAtom, all, one);
    }
    return all;
  }

  std::optional<Piece> chain(const Node& node) const {
    if (std::ranges::any_of(node.parts,
                            [](const Node& part) { return part.kind == Node::Kind::kList; }) &&
        !(node.words.size() == 1 && node.words[0].ends_with("in") &&
          node.parts[0].kind != Node::Kind::kList)) {
      return std::nullopt;
    }
    std::optional<Piece> all;
    Piece left = piece_of(node.parts[0]);
    for (size_t i = 0; i < node.words.size(); ++i) {
      Piece right;
      if (node.words[i].ends_with("in")) {
        const auto elements = elements_of(node.parts[i + 1]);
        if (!elements) return std::nullopt;
        right = {"[" + listed(*elements).text + "]"};
      } else {
        right = piece_of(node.parts[i + 1]);
      }
      const Piece one = test(left, node.words[i], right);
      all = all ? arithmetic(*all, "and", one) : one;
      left = right;
    }
    return all;
  }

  std::optional<Piece> function(const Node& node) const {
    const std::string& name = node.word;
    if (name == "min" || name == "max") {
      const auto elements = elements_of(
          node.parts.size() == 1 ? node.parts[0] : Node{Node::Kind::kList, "", node.parts});
      if (!elements || elements->size() < 2) return std::nullopt;
      Piece all = listed(*elements);
      all.text = fmt::format("{}({})", name, all.text);
      return all;
    }
    if (name == "pow" && node.parts.size() == 2)
      return arithmetic(piece_of(node.parts[0]), "**", piece_of(node.parts[1]));
    if (node.parts.size() != 1) return std::nullopt;
    const auto x = [&] { return piece_of(node.parts[0]); };
    if (name == "int") return truncation_of(x());
    if (name == "floor") return floor_of(x());
    if (name == "ceil") return ceiling_of(x());
    if (name == "float") return x();
    if (name == "bool") return test(x(), "!=", {"0"});
    if (name != "abs") return std::nullopt;
    const Piece inner = x();
    return Piece{fmt::format("abs({})", inner.text), kAtom, false, inner.may_be_fraction};
  }

  std::vector<Bindings> combinations_of(const std::set<std::string>& used) const {
    std::vector<Bindings> combinations(1);
    for (const std::string& name : used) {
      const Value& values = names_.parameters.at(name);
      if (combinations.size() * values.size() > kLargestTable) {
        reject(
            "a part of it is more than arithmetic, which is supported only on up to {} "
            "combinations of values; it uses {}",
            kLargestTable, join(std::vector(used.begin(), used.end()), ", "));
      }
      std::vector<Bindings> extended;
      for (const Bindings& bindings : combinations) {
        for (const Value& value : values) extended.emplace_back(bindings).emplace_back(name, value);
      }
      combinations = std::move(extended);
    }
    return combinations;
  }

  // As a choice among the values that it takes.
  Piece tabulated(const Node& node, const std::set<std::string>& used) const {
    // Where Python would fail, so does this. Another part may guard it.
    const Piece failing{"1 // 0", kProduct};
    struct Outcome {
      Piece value;
      std::vector<std::string> settings{};
    };
    std::map<std::string, Outcome> outcomes;
    Status failure;
    for (const Bindings& bindings : combinations_of(used)) {
      Piece value = failing;
      const Status status = to_status([&] { value = literal(evaluate(node, names_, bindings)); });
      if (!status.ok()) failure = status;
      std::vector<std::string> tests;
      for (const auto& [name, one] : bindings)
        tests.push_back(test({name}, "==", literal(one)).text);
      outcomes.try_emplace(value.text, Outcome{value})
          .first->second.settings.push_back(join(tests, " and "));
    }
    if (outcomes.size() == 1) require(failure);
    const auto commonest = std::ranges::max_element(
        outcomes, {}, [](const auto& outcome) { return outcome.second.settings.size(); });
    Piece table = outcomes.extract(commonest).mapped().value;
    for (const Outcome& outcome : std::views::values(outcomes))
      table = choice({join(outcome.settings, " or "), kOr}, outcome.value, table);
    return table;
  }

  const Names& names_;
};

}  // namespace

std::string translate(const Node& node, const Names& names) {
  return Translator(names).piece_of(node).text;
}

std::string translate_size(const Node& node, const Names& names) {
  if (parameters_of(node, names).empty())
    return literal(call("int", Value::array({evaluate(node, names)}))).at_least(kAtom);
  return truncation_of(Translator(names).piece_of(node)).at_least(kAtom);
}

}  // namespace lwstune::internal::inline formats::python
