#include "capture/analysis/memory_use.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "capture/analysis/built_ins.h"
#include "capture/analysis/type_names.h"
#include "spec/source/condition.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline capture {
namespace {

constexpr size_t kMostSteps = 1'000'000;
constexpr int kMostNesting = 256;

int precedence_of(const std::string& op) {
  static const std::map<std::string, int> kPrecedence{
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kPrecedence.find(op);
  return found == kPrecedence.end() ? 0 : found->second;
}

class Interpreter {
 public:
  Interpreter(const LiveCode& code, const Outline& outline)
      : outline_(outline), typedefs_(typedefs_in(code)) {}

  MemoryUse run(const std::string& kernel) {
    const std::vector<const Outline::Function*> found = definitions_of(kernel);
    if (found.size() != 1) reject("its definition was not found");
    MemoryUse use;
    std::vector<AbstractValue> args;
    for (const Declarator& one : parameters_of(*found[0])) {
      // Arguments that share memory are compared, so a pointer's form is that of its type alone.
      args.push_back(one.is_pointer || one.is_array
                         ? AbstractValue{{.buffers = {args.size()}}, {}, form_of(one.type)}
                         : AbstractValue{{.scalars = {args.size()}}, {}, form_of(*one.name)});
      use.arg_names.push_back(*one.name);
    }
    while (item_.start_pass()) call(*found[0], args, 0);
    use.accesses = item_.accesses();
    return use;
  }

 private:
  struct Declarator {
    std::string type;
    bool is_pointer = false;  // or an image
    bool is_array = false;
    const std::string* name = nullptr;
  };
  struct Operand {
    AbstractValue value;
    bool is_address = false;  // it is an lvalue, and `value` is where it lies
  };
  // One call of a function.
  struct Frame {
    TokenCursor code;
    uint64_t key = 0;  // a hash of the calls that led to it
    std::vector<std::pair<std::string, uint64_t>> scope{};
    // The depths of the branches that `return`, `break` and `continue` leave.
    size_t function = 0;
    size_t loop_or_switch = 0;
    size_t loop = 0;
    std::optional<AbstractValue> result{};
  };
  // Bounds the work and the stack.
  class Step {
   public:
    explicit Step(Interpreter& of) : nesting_(of.nesting_) {
      if (++of.steps_ > kMostSteps || ++nesting_ > kMostNesting) reject("it is too involved");
    }
    ~Step() { --nesting_; }

   private:
    int& nesting_;
  };

  TokenCursor& in() { return frame_.code; }
  uint64_t key_of(const std::string& token) const {
    return form_of(frame_.key, reinterpret_cast<uintptr_t>(&token));
  }
  std::optional<uint64_t> variable_named(const std::string& name) const {
    for (auto one = frame_.scope.rbegin(); one != frame_.scope.rend(); ++one) {
      if (one->first == name) return one->second;
    }
    return std::nullopt;
  }
  WorkItem::IdsByVariable ids_in_scope() const {
    std::vector<uint64_t> keys;
    keys.reserve(frame_.scope.size());
    for (const auto& [name, key] : frame_.scope) keys.push_back(key);
    return item_.ids_of(keys);
  }

  // Declarations.

  bool begins_type(const std::string& word) const {
    return word == "struct" || word == "union" || word == "enum" || is_qualifier(word) ||
           is_built_in_type(word) || (typedefs_.contains(word) && !variable_named(word));
  }

  bool names_pointer(const std::string& type) const {
    std::set<std::string> seen{type};
    for (Tokens pending{type}; !pending.empty();) {
      const std::string name = std::move(pending.back());
      pending.pop_back();
      if (name == "*" || (name.starts_with("image") && is_built_in_type(name))) return true;
      for (auto [one, last] = typedefs_.equal_range(name); one != last; ++one) {
        for (TokenCursor words(one->second); !words.is_done();) {
          if (words.peek() == "{" || words.peek() == "[") {
            words.take_brackets();
          } else if (const std::string& word = words.next(); seen.insert(word).second) {
            pending.push_back(word);
          }
        }
      }
    }
    return false;
  }

  Declarator specifiers(TokenCursor& code) const {
    Declarator base;
    while (take_attributes(code), begins_type(code.peek())) {
      if (!base.type.empty() && typedefs_.contains(code.peek())) break;
      const std::string& word = code.next();
      if (is_qualifier(word)) continue;
      base.type += word;
      base.is_pointer = base.is_pointer || names_pointer(word);
      if (word != "struct" && word != "union" && word != "enum") continue;
      take_attributes(code);
      if (code.peek() != "{") base.type += code.next();
      if (code.peek() == "{") code.take_brackets();
    }
    if (base.type.empty()) reject("the type '{}' is not known", code.peek());
    return base;
  }

  Declarator declarator(TokenCursor& code, Declarator one) {
    const Step step(*this);
    while (take_attributes(code), code.peek() == "*" || is_qualifier(code.peek()))
      one.is_pointer = code.next() == "*" || one.is_pointer;
    const bool is_bracketed = code.peek() == "(";
    if (is_bracketed) {
      TokenCursor inner(code.take_brackets());
      one = declarator(inner, one);
    } else if (is_identifier(code.peek())) {
      one.name = &code.next();
    }
    for (; code.peek() == "["; code.take_brackets()) one.is_array = !is_bracketed;
    take_attributes(code);
    return one;
  }

  std::vector<Declarator> parameters_of(const Outline::Function& function) {
    // The caller's variables hide no type here.
    const auto scope = std::exchange(frame_.scope, {});
    std::vector<Declarator> all;
    for (TokenCursor list(function.parameters); !list.is_done(); list.take(",")) {
      const Declarator one = declarator(list, specifiers(list));
      if (one.name == nullptr && one.type != "void") reject("a parameter has no name");
      if (one.name != nullptr) all.push_back(one);
    }
    frame_.scope = scope;
    return all;
  }

  void declare(const std::string& name, const AbstractValue& first, bool is_array) {
    item_.declare(key_of(name), first, is_array);
    frame_.scope.emplace_back(name, key_of(name));
  }

  void declaration() {
    const Declarator base = specifiers(in());
    do {
      const Declarator one = declarator(in(), base);
      if (one.name == nullptr) break;
      declare(*one.name, in().take("=") ? initializer() : AbstractValue{.form = key_of(*one.name)},
              one.is_array);
    } while (in().take(","));
    in().expect(";");
  }

  AbstractValue initializer() {
    const Step step(*this);
    if (!in().take("{")) return read(assignment());
    AbstractValue all;
    for (; !in().take("}"); in().take(",")) {
      if (in().peek() == "." || in().peek() == "[") {
        in().take_until("=");
        in().expect("=");
      }
      all = combine(",", all, initializer());
    }
    return all;
  }

  // Statements.

  void statement() {
    const Step step(*this);
    take_attributes(in());
    if (begins_type(in().peek())) return declaration();
    if (in().peek() == "if") return if_statement();
    if (const std::string& word = in().peek();
        word == "for" || word == "while" || word == "do" || word == "switch") {
      return loop_or_switch();
    }
    if (in().take("{")) {
      const size_t outer = frame_.scope.size();
      while (!in().take("}")) statement();
      return frame_.scope.resize(outer);
    }
    if (in().take("case") || in().take("default")) {
      in().take_until(":");
      return in().expect(":");
    }
    if (in().peek() == "goto") reject("it uses goto");
    if (in().take("typedef")) in().take_until(";");
    if (in().take("break")) item_.jump_out_of(frame_.loop_or_switch);
    if (in().take("continue")) item_.jump_out_of(frame_.loop);
    const bool is_return = in().take("return");
    const AbstractValue value = in().peek() == ";" ? AbstractValue() : read(expression());
    in().expect(";");
    if (!is_return) return;
    frame_.result = frame_.result ? either(*frame_.result, value) : value;
    frame_.result->sources.add(item_.jump_out_of(frame_.function));
  }

  static AbstractValue either(const AbstractValue& a, const AbstractValue& b) {
    AbstractValue value = combine("?", a, b);
    value.ids = a.ids & b.ids;
    return value;
  }

  void condition() {
    in().expect("(");
    item_.add_condition(read(expression()));
    in().expect(")");
  }

  void if_statement() {
    item_.enter(key_of(in().next()));
    condition();
    const WorkItem::IdsByVariable before = ids_in_scope();
    statement();
    const WorkItem::IdsByVariable after_first = item_.exchange_ids(before);
    if (in().take("else")) statement();
    item_.join_ids(after_first);
    item_.leave();
  }

  void loop_or_switch() {
    const std::string& kind = in().next();
    const std::tuple outer{frame_.scope.size(), frame_.loop_or_switch, frame_.loop};
    if (kind == "for") {
      in().expect("(");
      statement();
    }
    const WorkItem::IdsByVariable before = ids_in_scope();
    frame_.loop_or_switch = item_.enter(key_of(kind));
    if (kind != "switch") frame_.loop = frame_.loop_or_switch;
    if (kind == "for") {
      if (in().peek() != ";") item_.add_condition(read(expression()));
      in().expect(";");
      if (in().peek() != ")") expression();
      in().expect(")");
    } else if (kind != "do") {
      condition();
    }
    statement();
    if (kind == "do") {
      in().expect("while");
      condition();
      in().expect(";");
    } else {
      item_.join_ids(before);
    }
    item_.leave();
    frame_.scope.resize(std::get<0>(outer));
    std::tie(std::ignore, frame_.loop_or_switch, frame_.loop) = outer;
  }

  // Expressions.

  AbstractValue read(const Operand& operand) {
    return operand.is_address ? item_.load(operand.value) : operand.value;
  }

  AbstractValue assign(const Operand& target, const AbstractValue& value) {
    if (!target.is_address) reject("it assigns to what is no argument or variable");
    item_.store(target.value, value);
    return value;
  }

  Operand expression() {
    Operand result = assignment();
    while (in().take(",")) {
      const AbstractValue left = read(result);
      result = {combine(",", left, read(assignment()))};
    }
    return result;
  }

  Operand assignment() {
    const Step step(*this);
    Operand left = binary(1);
    if (in().peek() == "?") return {choice(read(left))};
    if (!in().peek().ends_with('=')) return left;
    std::string op = in().next();
    op.pop_back();
    const AbstractValue right = read(assignment());
    return {assign(left, op.empty() ? right : combine(op, read(left), right))};
  }

  AbstractValue choice(const AbstractValue& test) {
    item_.enter(key_of(in().next()));
    item_.add_condition(test);
    const AbstractValue yes = read(expression());
    in().expect(":");
    AbstractValue result = either(yes, read(assignment()));
    item_.leave();
    result.sources.add(test.sources.without_pointers());
    result.form = form_of(result.form, test.form);
    return result;
  }

  Operand binary(int least) {
    Operand left = unary();
    while (precedence_of(in().peek()) >= least) {
      const std::string& op = in().next();
      const AbstractValue first = read(left);
      const bool is_branch = op == "&&" || op == "||";
      if (is_branch) {
        item_.enter(key_of(op));
        item_.add_condition(first);
      }
      left = {combine(op, first, read(binary(precedence_of(op) + 1)))};
      if (is_branch) item_.leave();
    }
    return left;
  }

  Operand unary() {
    const Step step(*this);
    if (in().take("*")) return {read(unary()), true};
    if (in().take("&")) return {unary().value};
    if (in().take("!")) return {combine("!", read(unary()))};
    if (in().take("+")) return unary();
    if (in().take("-") || in().take("~")) return {combine("-", {}, read(unary()))};
    if (in().take("++") || in().take("--")) {
      const Operand target = unary();
      return {assign(target, combine("+", read(target)))};
    }
    if (in().take("sizeof") || in().take("vec_step")) {
      return {{.form = in().peek() == "(" ? form_of(join(in().take_brackets(), " "))
                                          : unary().value.form}};
    }
    if (in().peek() != "(" || !begins_type(in().peek(1))) return postfix(primary());
    TokenCursor type(in().take_brackets());
    const uint64_t form = form_of(specifiers(type).type);
    AbstractValue value = in().peek() == "{" ? initializer() : read(unary());
    value.form = form_of(form, value.form);
    return {value};
  }

  Operand postfix(Operand operand) {
    for (;;) {
      if (in().take("[")) {
        const AbstractValue index = read(expression());
        in().expect("]");
        operand = element(operand, index);
      } else if (in().peek() == "." || in().peek() == "->") {
        if (in().next() == "->") operand = {read(operand), true};
        // The members of one element of a buffer count as one place.
        const uint64_t member = form_of(in().next());
        if (!operand.is_address || operand.value.sources.buffers.empty())
          operand.value.form = form_of(operand.value.form, member);
      } else if (in().take("++") || in().take("--")) {
        const AbstractValue before = read(operand);
        assign(operand, combine("+", before));
        operand = {before};
      } else {
        return operand;
      }
    }
  }

  Operand element(const Operand& of, const AbstractValue& index) {
    // An array in a struct or a row of a matrix, unless it is a pointer.
    const AbstractValue within = combine("+", combine("*", of.value), index);
    if (of.is_address && !of.value.sources.buffers.empty()) return {within, true};
    const AbstractValue pointed = combine("+", read(of), index);
    if (pointed.sources.is_pointer()) return {pointed, true};
    return of.is_address ? Operand{within, true} : Operand{combine("[]", of.value, index)};
  }

  Operand primary() {
    if (in().take("(")) {
      Operand inner = expression();
      in().expect(")");
      return inner;
    }
    const std::string& word = in().next();
    if (const std::optional<uint64_t> key = variable_named(word))
      return {WorkItem::address_of(*key), true};
    if (word.size() == 1 && std::ispunct(static_cast<unsigned char>(word[0])) != 0 && word != "_")
      reject("'{}' stands where a value was expected", word);
    while (word[0] == '"' && in().peek().starts_with('"')) in().next();
    if (const std::optional<int64_t> number = evaluate_constant({word}))
      return {{.form = form_of(std::to_string(*number))}};
    if (!in().take("(")) return {{.form = form_of(word)}};
    std::vector<AbstractValue> args;
    for (; !in().take(")"); in().take(",")) args.push_back(read(assignment()));
    std::optional<AbstractValue> result;
    // Overloads are not told apart.
    for (const Outline::Function* function : definitions_of(word)) {
      if (parameters_of(*function).size() != args.size()) continue;
      const AbstractValue one =
          call(*function, args, form_of(key_of(word), key_of(function->whole[0])));
      result = result ? either(*result, one) : one;
    }
    return {result ? *result : call_built_in(word, args, item_)};
  }

  std::vector<const Outline::Function*> definitions_of(const std::string& name) const {
    std::vector<const Outline::Function*> all;
    const auto [first, last] = outline_.functions.equal_range(name);
    for (auto one = first; one != last; ++one) {
      if (one->second.has_body) all.push_back(&one->second);
    }
    return all;
  }

  AbstractValue call(const Outline::Function& function, const std::vector<AbstractValue>& args,
                     uint64_t key) {
    const std::vector<Declarator> parameters = parameters_of(function);
    Frame caller = std::exchange(frame_, Frame{TokenCursor(function.body), key});
    frame_.function = frame_.loop_or_switch = frame_.loop = item_.enter(key);
    for (size_t i = 0; i < args.size(); ++i) declare(*parameters[i].name, args[i], false);
    while (!in().is_done()) statement();
    item_.leave();
    return std::exchange(frame_, std::move(caller)).result.value_or(AbstractValue());
  }

  const Outline& outline_;
  std::multimap<std::string, TokenSpan> typedefs_;
  WorkItem item_;
  Frame frame_{TokenCursor({})};
  size_t steps_ = 0;
  int nesting_ = 0;
};

}  // namespace

MemoryUse memory_use_of(const LiveCode& code, const Outline& outline, const std::string& kernel) {
  // Such a function would be taken for one of the language's own.
  for (const TokenSpan other : outline.others) {
    if (other.back() == "}") reject("a function is declared in an unusual way");
  }
  return Interpreter(code, outline).run(kernel);
}

}  // namespace lwstune::internal::inline capture
