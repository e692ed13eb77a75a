#include "formats/t1/python/operations.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace lwstune::internal::inline formats::python {
namespace {

constexpr double kIntegerLimit = 0x1p63;

[[noreturn]] void fail_as_not(const Value& value, const char* wanted) {
  reject("{} is not {}", value.is_array() ? "a list" : compact_json(value), wanted);
}
[[noreturn]] void fail_as_too_large() { reject("a number does not fit 64 bits"); }

double as_float(const Value& value) {
  if (!value.is_number()) fail_as_not(value, "a number");
  return value;
}

double finite(double result) {
  if (!std::isfinite(result)) reject("a result is not a finite number");
  return result;
}

int64_t truncated(double value) {
  if (std::abs(value) >= kIntegerLimit) fail_as_too_large();
  return static_cast<int64_t>(value);
}

int64_t integer_power(int64_t base, int64_t exponent) {
  if (base >= -1 && base <= 1) return exponent == 0 ? 1 : exponent % 2 == 0 ? base * base : base;
  int64_t result = 1;
  for (; exponent > 0; --exponent) {
    if (__builtin_mul_overflow(result, base, &result)) fail_as_too_large();
  }
  return result;
}

int64_t on_integers(std::string_view word, int64_t a, int64_t b) {
  if (word == "&") return a & b;
  if (word == "|") return a | b;
  if (word == "^") return a ^ b;
  if (word == "**") return integer_power(a, b);
  if (word == "<<" || word == ">>") {
    if (b < 0) reject("a shift's count is negative");
    return word == ">>" ? a >> std::min<int64_t>(b, 63) : on_integers("*", a, integer_power(2, b));
  }
  if (word == "//" || word == "%") {
    if (b == -1) return word == "%" ? 0 : on_integers("-", 0, a);
    const bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
    return word == "%" ? a % b + (rounds_down ? b : 0) : a / b - (rounds_down ? 1 : 0);
  }
  int64_t result = 0;
  const bool overflows = word == "+"   ? __builtin_add_overflow(a, b, &result)
                         : word == "-" ? __builtin_sub_overflow(a, b, &result)
                                       : __builtin_mul_overflow(a, b, &result);
  if (overflows) fail_as_too_large();
  return result;
}

double on_floats(std::string_view word, double a, double b) {
  if (word == "+") return a + b;
  if (word == "-") return a - b;
  if (word == "*") return a * b;
  if (word == "/") return a / b;
  if (word == "**") return std::pow(a, b);
  double rest = std::fmod(a, b);
  if (rest != 0 && (rest < 0) != (b < 0)) rest += b;
  return word == "%" ? rest : std::round((a - rest) / b);
}

Value joined(Value a, const Value& b) {
  if (a.is_string()) {
    check_length(
        static_cast<double>(a.get_ref<std::string&>().append(b.get<std::string>()).size()));
  } else {
    check_length(static_cast<double>(a.size() + b.size()));
    a.insert(a.end(), b.begin(), b.end());
  }
  return a;
}

Value repeated(const Value& list, int64_t times) {
  if (std::ranges::any_of(list, &Value::is_array)) reject("a list of lists cannot be repeated");
  check_length(static_cast<double>(list.size()) * static_cast<double>(times));
  Value result = Value::array();
  for (; times > 0 && !list.empty(); --times) result.insert(result.end(), list.begin(), list.end());
  return result;
}

Value range_of(const Value& arguments) {
  const int64_t from = arguments.size() == 1 ? 0 : as_integer(arguments[0]);
  const int64_t to = as_integer(arguments[arguments.size() == 1 ? 0 : 1]);
  const int64_t step = arguments.size() == 3 ? as_integer(arguments[2]) : 1;
  if (step == 0) reject("a range's step is 0");
  const int64_t count = on_integers("-", 0, on_integers("//", on_integers("-", from, to), step));
  check_length(static_cast<double>(count));
  Value list = Value::array();
  for (int64_t i = 0; i < count; ++i) list.push_back(from + i * step);
  return list;
}

bool is_less(const Value& a, const Value& b) { return compare("<", a, b); }

// Empty if there is no such function.
std::optional<Value> call_on_list(const std::string& function, const Value& argument) {
  static const std::set<std::string> kFunctions{"list",     "tuple", "sorted", "set",
                                                "reversed", "len",   "sum",    "prod",
                                                "all",      "any",   "min",    "max"};
  if (!kFunctions.contains(function)) return std::nullopt;
  Value::array_t list = as_sequence(argument);
  if (function == "len") return Value(std::ssize(list));
  if (function == "all") return Value(std::ranges::all_of(list, is_true) ? 1 : 0);
  if (function == "any") return Value(std::ranges::any_of(list, is_true) ? 1 : 0);
  if (function == "sum" || function == "prod") {
    Value total = function == "sum" ? 0 : 1;
    for (const Value& one : list) total = apply_binary(function == "sum" ? "+" : "*", total, one);
    return total;
  }
  if (function == "min" || function == "max") {
    if (list.empty()) reject("an empty list has no {}", function);
    return function == "min" ? std::ranges::min(list, is_less) : std::ranges::max(list, is_less);
  }
  if (function == "sorted" || function == "set") std::ranges::stable_sort(list, is_less);
  if (function == "set") list.erase(std::unique(list.begin(), list.end()), list.end());
  if (function == "reversed") std::ranges::reverse(list);
  return Value(std::move(list));
}

std::optional<Value> call_on_scalar(const std::string& function, const Value& x) {
  using Function = double (*)(double);
  // A half is rounded to the even side.
  static const std::map<std::string, Function> kRoundings{
      {"int", std::trunc}, {"floor", std::floor}, {"ceil", std::ceil}, {"round", std::nearbyint}};
  static const std::map<std::string, Function> kFloating{{"float", [](double a) { return a; }},
                                                         {"sqrt", std::sqrt},
                                                         {"exp", std::exp},
                                                         {"log", std::log},
                                                         {"log2", std::log2},
                                                         {"log10", std::log10},
                                                         {"sin", std::sin},
                                                         {"cos", std::cos}};
  if (x.is_string()) {
    const auto& text = x.get_ref<const std::string&>();
    if (function == "len") return Value(std::ssize(text));
    if (function == "int") return Value(parse_integer(text));
    if (function == "float") return Value(finite(parse_number(text)));
  }
  if (const auto found = kRoundings.find(function); found != kRoundings.end())
    return x.is_number_integer() ? x : Value(truncated(found->second(as_float(x))));
  if (const auto found = kFloating.find(function); found != kFloating.end())
    return Value(finite(found->second(as_float(x))));
  if (function == "abs") return as_float(x) < 0 ? apply_unary("-", x) : x;
  if (function == "bool") return Value(is_true(x) ? 1 : 0);
  if (function == "str") return x.is_string() ? x : Value(compact_json(x));
  return std::nullopt;
}

}  // namespace

bool is_true(const Value& value) {
  if (value.is_string()) return !value.get_ref<const std::string&>().empty();
  return value.is_array() ? !value.empty() : as_float(value) != 0;
}

int64_t as_integer(const Value& value) {
  if (!value.is_number_integer()) fail_as_not(value, "an integer");
  return value;
}

const Value& as_sequence(const Value& value) {
  if (!value.is_array()) fail_as_not(value, "a list");
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): a copy of a list is costly
}

void check_length(double length) {
  if (length > kLongestList) reject("a list is longer than the limit of {}", kLongestList);
}

Value apply_unary(std::string_view word, const Value& a) {
  if (word == "not") return is_true(a) ? 0 : 1;
  if (word == "~") return ~as_integer(a);
  return apply_binary(word, 0, a);
}

Value apply_binary(std::string_view word, const Value& a, const Value& b) {
  if (word == "+" && !a.is_number() && a.type() == b.type()) return joined(a, b);
  if (word == "*" && a.is_array()) return repeated(a, as_integer(b));
  if (word == "*" && b.is_array()) return repeated(b, as_integer(a));
  const double x = as_float(a);
  const double y = as_float(b);
  if (y == 0 && (word == "/" || word == "//" || word == "%")) reject("it divides by zero");
  const bool is_on_bits = word.find_first_of("&|^<>") == 0;
  const bool gives_fraction =
      a.is_number_float() || b.is_number_float() || word == "/" || (word == "**" && y < 0);
  if (gives_fraction && !is_on_bits) return finite(on_floats(word, x, y));
  return on_integers(word, as_integer(a), as_integer(b));
}

bool compare(std::string_view word, const Value& a, const Value& b) {
  if (word == "==" || word == "!=") return (a == b) == (word == "==");
  if (word == "not in") return !compare("in", a, b);
  if (word == "in" && a.is_string() && b.is_string())
    return b.get_ref<const std::string&>().find(a.get<std::string>()) != std::string::npos;
  if (word == "in") return std::find(as_sequence(b).begin(), b.end(), a) != b.end();
  if (a.is_number() ? !b.is_number() : a.type() != b.type())
    fail_as_not(a.is_number() ? b : a, "a number");
  return word == "<" ? a < b : word == ">" ? a > b : word == "<=" ? a <= b : a >= b;
}

Value element_of(const Value& list, const Value& index) {
  const auto size = static_cast<int64_t>(as_sequence(list).size());
  const int64_t place = as_integer(index);
  if (place < -size || place >= size) reject("a list of {} has no element {}", size, place);
  return list[place < 0 ? place + size : place];
}

Value call(const std::string& function, const Value& arguments) {
  const size_t count = arguments.size();
  if ((function == "range" || function == "arange") && count >= 1 && count <= 3)
    return range_of(arguments);
  if (function == "pow" && count == 2) return apply_binary("**", arguments[0], arguments[1]);
  std::optional<Value> result;
  if (count > 1 && (function == "min" || function == "max"))
    result = call_on_list(function, arguments);
  if (count == 1) result = call_on_scalar(function, arguments[0]);
  if (count == 1 && !result) result = call_on_list(function, arguments[0]);
  if (!result)
    reject("the function {} with {} is not supported", function,
           counted(count, "argument", "arguments"));
  return *std::move(result);
}

}  // namespace lwstune::internal::inline formats::python
