#include "workloads/user/expression.h"

#include <muParserBase.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal {
namespace {

// The library computes in doubles, which hold integers exactly up to here. A division by zero gives
// NaN and an overflow infinity; both spread, except past a && or || that is already decided.
constexpr double kLargest = 9007199254740991.0;

template <class Operation>
double apply(double a, double b, Operation operation) {
  if (!std::isfinite(a)) return a;
  if (!std::isfinite(b)) return b;
  const auto result =
      static_cast<double>(operation(static_cast<int64_t>(a), static_cast<int64_t>(b)));
  return std::abs(result) > kLargest ? INFINITY : result;
}

template <class Operation>
double binary(double a, double b) {
  return apply(a, b, Operation());
}

template <class Operation>
double dividing(double a, double b) {
  return b == 0 ? NAN : binary<Operation>(a, b);
}

double times(double a, double b) {
  return apply(
      a, b, [](int64_t x, int64_t y) { return static_cast<double>(x) * static_cast<double>(y); });
}

double ceil_div(double a, double b) {
  if (b == 0) return NAN;
  return apply(a, b, [](int64_t x, int64_t y) {
    return x / y + (x % y != 0 && (x < 0) == (y < 0) ? 1 : 0);
  });
}

double shift(double a, double places) {
  return apply(a, places, [](int64_t x, int64_t y) {
    return std::floor(std::ldexp(x, static_cast<int>(std::clamp<int64_t>(y, -99, 99))));
  });
}

int read_integer(const char* text, int* position, double* value) {
  const bool hexadecimal = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text + (hexadecimal ? 2 : 0), text + std::strlen(text),
                                            number, hexadecimal ? 16 : 10);
  if (error == std::errc::invalid_argument) return 0;
  *value =
      error != std::errc() || number > uint64_t{1} << 53 ? INFINITY : static_cast<double>(number);
  *position += static_cast<int>(end - text);
  return 1;
}

// Whole numbers too, unless they are hexadecimal.
int read_fraction(const char* text, int* position, double* value) {
  const bool is_decimal =
      (std::isdigit(text[0]) != 0 || text[0] == '.') && std::tolower(text[1]) != 'x';
  if (!is_decimal) return 0;
  const auto [end, error] = std::from_chars(text, text + std::strlen(text), *value);
  if (error != std::errc()) return 0;
  // As a kernel would have it.
  *position += static_cast<int>(end - text) + (*end == 'f' ? 1 : 0);
  return 1;
}

template <class Operation>
double floating(double a, double b) {
  return std::isnan(a) || std::isnan(b) ? NAN : static_cast<double>(Operation()(a, b));
}

// The others work on whole numbers either way.
mu::fun_type2 floating_form(const std::string& name, mu::fun_type2 whole) {
  static const std::map<std::string, mu::fun_type2> kForms{
      {"+", floating<std::plus<>>},
      {"-", floating<std::minus<>>},
      {"*", floating<std::multiplies<>>},
      {"/", +[](double a, double b) { return b == 0 ? NAN : a / b; }},
      {"%", +[](double a, double b) { return std::fmod(a, b); }},
      {"<", floating<std::less<>>},
      {">", floating<std::greater<>>},
      {"<=", floating<std::less_equal<>>},
      {">=", floating<std::greater_equal<>>},
      {"==", floating<std::equal_to<>>},
      {"!=", floating<std::not_equal_to<>>},
      {"min", floating<std::remove_const_t<decltype(std::ranges::min)>>},
      {"max", floating<std::remove_const_t<decltype(std::ranges::max)>>}};
  const auto found = kForms.find(name);
  return found == kForms.end() ? whole : found->second;
}

}  // namespace

class Expression::Parser final : public mu::ParserBase {
 public:
  explicit Parser(Arithmetic arithmetic) : is_floating_(arithmetic == Arithmetic::kFloating) {
    AddValIdent(read_integer);
    // The last to be added is asked first.
    if (is_floating_) AddValIdent(read_fraction);
    InitCharSets();
    InitFun();
    InitOprt();
  }

  std::map<std::string, double> variables;
  std::vector<std::pair<size_t, double*>> places;

 private:
  mu::fun_type2 form_of(const std::string& name, mu::fun_type2 whole) const {
    return is_floating_ ? floating_form(name, whole) : whole;
  }

  void InitCharSets() override {
    DefineNameChars("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    DefineOprtChars("+-*/%<>=!&|");
    DefineInfixOprtChars("-!");
  }

  void InitConst() override {}

  void InitFun() override {
    DefineFun("min",
              form_of("min", [](double a, double b) { return apply(a, b, std::ranges::min); }));
    DefineFun("max",
              form_of("max", [](double a, double b) { return apply(a, b, std::ranges::max); }));
    DefineFun("ceil_div", ceil_div);
    DefineFun(
        "round_up", +[](double a, double b) { return times(ceil_div(a, b), b); });
  }

  void InitOprt() override {
    EnableBuiltInOprt(false);
    constexpr int kUnary = 20;
    DefineInfixOprt(
        "-", +[](double a) { return -a; }, kUnary);
    DefineInfixOprt(
        "!", +[](double a) { return binary<std::equal_to<>>(a, 0); }, kUnary);
    const std::vector<std::map<std::string, mu::fun_type2>> loosest_first{
        {{"||",
          +[](double a, double b) {
            return std::isfinite(a) && a != 0 ? 1 : binary<std::logical_or<>>(a, b);
          }}},
        {{"&&", +[](double a, double b) { return a == 0 ? 0 : binary<std::logical_and<>>(a, b); }}},
        {{"|", binary<std::bit_or<>>}},
        {{"&", binary<std::bit_and<>>}},
        {{"==", binary<std::equal_to<>>}, {"!=", binary<std::not_equal_to<>>}},
        {{"<", binary<std::less<>>},
         {">", binary<std::greater<>>},
         {"<=", binary<std::less_equal<>>},
         {">=", binary<std::greater_equal<>>}},
        {{"<<", shift}, {">>", +[](double a, double b) { return shift(a, -b); }}},
        {{"+", binary<std::plus<>>}, {"-", binary<std::minus<>>}},
        {{"*", times}, {"/", dividing<std::divides<>>}, {"%", dividing<std::modulus<>>}}};
    unsigned precedence = 0;
    for (const auto& level : loosest_first) {
      ++precedence;
      for (const auto& [name, operation] : level)
        DefineOprt(name, form_of(name, operation), precedence);
    }
  }

  bool is_floating_;
};

Expression::Expression(std::string text, const std::vector<std::string>& names,
                       Arithmetic arithmetic)
    : text_(std::move(text)),
      arithmetic_(arithmetic),
      parser_(std::make_shared<Parser>(arithmetic)) {
  try {
    parser_->SetExpr(with_chains_expanded(text_, comparisons_));
    const mu::varmap_type used = parser_->GetUsedVar();
    for (const auto& [name, address] : used) {
      if (std::ranges::count(names, name) == 0) {
        reject("the expression '{}' uses the unknown name '{}'; here it may use {}", text_, name,
               names.empty() ? "none" : join(names, ", "));
      }
      parser_->DefineVar(name, &parser_->variables[name]);
      parser_->places.emplace_back(std::ranges::find(names, name) - names.begin(),
                                   &parser_->variables[name]);
    }
    parser_->Eval();
    if (parser_->GetNumResults() != 1) reject("'{}' is several expressions, not one", text_);
  } catch (const mu::ParserError& error) {
    reject("'{}' is not an expression{}: {}", text_,
           arithmetic == Arithmetic::kInteger ? " on whole numbers" : "", error.GetMsg());
  }
}

bool Expression::is_valid(double result) const {
  return arithmetic_ == Arithmetic::kFloating ? std::isfinite(result)
                                              : std::abs(result) <= kLargest;
}

double Expression::value(const Params& values) const {
  for (auto& [name, slot] : parser_->variables) slot = static_cast<double>(values.at(name));
  const double result = parser_->Eval();
  if (is_valid(result)) return result;
  std::string given;
  for (const auto& [name, value] : parser_->variables)
    given += fmt::format(", {} = {}", name, value);
  reject("the expression '{}' {}{}", text_, std::isnan(result) ? "divides by zero" : "passes 2^53",
         given.empty() ? "" : " where" + given.substr(1));
}

std::optional<double> Expression::at(std::span<const int64_t> values) const {
  for (const auto& [place, slot] : parser_->places) *slot = static_cast<double>(values[place]);
  const double result = parser_->Eval();
  if (is_valid(result)) return result;
  return std::nullopt;
}

std::vector<size_t> Expression::places() const {
  std::vector<size_t> places;
  for (const auto& [place, slot] : parser_->places) places.push_back(place);
  return places;
}

bool Expression::uses(const std::string& name) const { return parser_->variables.contains(name); }

}  // namespace lwstune::internal
