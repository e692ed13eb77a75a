#include "formats/t1/python/evaluate.h"

#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "formats/t1/python/operations.h"

namespace lwstune::internal::inline formats::python {
namespace {

using Kind = Node::Kind;

// Enough to compute the longest list. A step is an operation, or an element or a character
// that one makes.
constexpr size_t kMostSteps = 6000000;

// Whether this part is the name of a parameter, where only the list of its values can be meant. A
// string has a length and elements of its own.
bool means_all_values(const Node& node, const Node& part, const Names& names) {
  const bool is_reduction = node.kind == Kind::kCall && node.parts.size() == 1 &&
                            (node.word == "min" || node.word == "max" || node.word == "len");
  if (!is_reduction && (node.kind != Kind::kIndex || &part != node.parts.data())) return false;
  const auto found = names.parameters.find(part.word);
  return part.kind == Kind::kName && found != names.parameters.end() &&
         !found->second[0].is_string();
}

[[noreturn]] void fail_as_unknown(const std::string& name, const Names& names) {
  std::vector<std::string> known;
  for (const auto* table : {&names.parameters, &names.constants})
    std::ranges::copy(std::views::keys(*table), std::back_inserter(known));
  reject("the name '{}' is unknown; here it may use {}", name,
         known.empty() ? "none" : join(known, ", "));
}

size_t weight_of(const Value& value) {
  if (value.is_string()) return 1 + value.get_ref<const std::string&>().size();
  size_t weight = 1;
  if (value.is_array()) {
    for (const Value& element : value) weight += weight_of(element);
  }
  return weight;
}

class Evaluator {
 public:
  Evaluator(const Names& names, Bindings bindings) : names_(names), bound_(std::move(bindings)) {}

  Value value_of(const Node& node) {
    return counted(node.kind == Kind::kName ? look_up(node.word) : compute(node));
  }

 private:
  Value counted(Value value) {
    steps_ += weight_of(value);
    if (steps_ > kMostSteps) reject("it takes more than the limit of {} steps", kMostSteps);
    return value;
  }

  const Value& look_up(const std::string& name) const {
    for (size_t i = bound_.size(); i-- > 0;) {
      if (bound_[i].first == name) return bound_[i].second;
    }
    if (const auto found = names_.parameters.find(name); found != names_.parameters.end()) {
      if (found->second.size() == 1) return found->second[0];
      reject("here it cannot depend on the parameter {0}; max({0}) is its largest value", name);
    }
    const auto found = names_.constants.find(name);
    if (found == names_.constants.end()) fail_as_unknown(name, names_);
    return found->second;
  }

  Value parts_of(const Node& node) {
    Value list = Value::array();
    for (const Node& part : node.parts)
      list.push_back(means_all_values(node, part, names_) ? counted(names_.parameters.at(part.word))
                                                          : value_of(part));
    return list;
  }

  void run_clauses(const Node& node, size_t clause, Value& list) {
    if (clause == node.words.size()) {
      list.push_back(value_of(node.parts[0]));
      return check_length(static_cast<double>(list.size()));
    }
    const Value operand = value_of(node.parts[clause + 1]);
    if (node.words[clause].empty()) {
      if (is_true(operand)) run_clauses(node, clause + 1, list);
      return;
    }
    for (const Value& element : as_sequence(operand)) {
      bound_.emplace_back(node.words[clause], element);
      run_clauses(node, clause + 1, list);
      bound_.pop_back();
    }
  }

  bool chain_holds(const Node& node) {
    Value left = value_of(node.parts[0]);
    for (size_t i = 0; i < node.words.size(); ++i) {
      Value right = value_of(node.parts[i + 1]);
      if (!compare(node.words[i], left, right)) return false;
      left = std::move(right);
    }
    return true;
  }

  Value binary(const Node& node) {
    Value left = value_of(node.parts[0]);
    const std::string_view word = node.word;
    if (word != "and" && word != "or") return apply_binary(word, left, value_of(node.parts[1]));
    return is_true(left) == (word == "or") ? left : value_of(node.parts[1]);
  }

  Value compute(const Node& node) {
    switch (node.kind) {
      case Kind::kList:
        return parts_of(node);
      case Kind::kComprehension: {
        Value list = Value::array();
        run_clauses(node, 0, list);
        return list;
      }
      case Kind::kUnary:
        return apply_unary(node.word, value_of(node.parts[0]));
      case Kind::kBinary:
        return binary(node);
      case Kind::kComparison:
        return chain_holds(node) ? 1 : 0;
      case Kind::kChoice:
        return value_of(node.parts[is_true(value_of(node.parts[0])) ? 1 : 2]);
      case Kind::kCall:
        return call(node.word, parts_of(node));
      case Kind::kIndex: {
        const Value parts = parts_of(node);
        return element_of(parts[0], parts[1]);
      }
      default:
        return node.literal;
    }
  }

  const Names& names_;
  Bindings bound_;
  size_t steps_ = 0;
};

void find_parameters(const Node& node, const Names& names, std::vector<std::string>& bound,
                     std::set<std::string>& found) {
  if (node.kind == Kind::kName && std::ranges::count(bound, node.word) == 0) {
    if (names.parameters.contains(node.word)) {
      found.insert(node.word);
    } else if (!names.constants.contains(node.word)) {
      fail_as_unknown(node.word, names);
    }
  } else if (node.kind == Kind::kComprehension) {
    for (size_t i = 0; i < node.words.size(); ++i) {
      find_parameters(node.parts[i + 1], names, bound, found);
      bound.push_back(node.words[i]);
    }
    find_parameters(node.parts[0], names, bound, found);
    bound.resize(bound.size() - node.words.size());
  } else {
    for (const Node& part : node.parts) {
      if (!means_all_values(node, part, names)) find_parameters(part, names, bound, found);
    }
  }
}

}  // namespace

Value evaluate(const Node& node, const Names& names, Bindings bindings) {
  return Evaluator(names, std::move(bindings)).value_of(node);
}

std::set<std::string> parameters_of(const Node& node, const Names& names) {
  std::vector<std::string> bound;
  std::set<std::string> found;
  find_parameters(node, names, bound, found);
  return found;
}

}  // namespace lwstune::internal::inline formats::python
