#include "workloads/kernel/function_call.h"

#include <nlohmann/json.hpp>

#include "backends/host/runner/host_compiler.h"
#include "base/text.h"
#include "spec/kernel/elements.h"
#include "spec/kernel/function.h"
#include "spec/kernel/launch_rules.h"
#include "spec/source/declaration.h"
#include "spec/source/source_text.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline workloads {
namespace {

constexpr std::string_view kPreludeForC =
#include "workloads/kernel/call.c.in.inc"
    ;
constexpr std::string_view kPreludeForCpp =
#include "workloads/kernel/call.cc.in.inc"
    ;
// Begins an assertion's message. Then come the argument's place, or none, a colon and the mistake.
constexpr std::string_view kMismatchMark = "lwstune mismatch ";

// The call includes no header, so it has integer types of its own.
std::string own_type(std::string type) {
  const size_t at = type.find("int");
  return at == std::string::npos
             ? type
             : type.insert(at - (at > 0 && type[at - 1] == 'u' ? 1 : 0), "lwt_");
}

const char* kind_of(DataType type) { return is_floating(type) ? "lwt_real" : "lwt_integer"; }

class CallWriter {
 public:
  explicit CallWriter(const KernelVariant& variant)
      : variant_(variant),
        places_(variant.stages.front().args),
        signature_(c_signature_of(variant)),
        is_c_(is_written_in_c(variant.program)) {}

  std::string text() {
    line("#line 1 \"the call\"\n#define LWT_FUNCTION {}\n#define LWT_COUNT {}", variant_.function,
         places_.size());
    line("enum {{ lwt_other, lwt_integer, lwt_real, lwt_pointer, lwt_void }};");
    for (const int bits : {8, 16, 32, 64})
      line("typedef __INT{0}_TYPE__ lwt_int{0}_t; typedef __UINT{0}_TYPE__ lwt_uint{0}_t;", bits);
    text_ += is_c_ ? kPreludeForC : kPreludeForCpp;
    if (is_c_) {
      line("{}(LWT_FUNCTION, {});", kParameterTypesMark, places_.size());
    } else {
      write_parameter_types();
    }
    require({}, "!LWT_LACKS_ARGUMENTS",
            fmt::format("the function takes more arguments than these {}", places_.size()));
    for (size_t i = 0; i < places_.size(); ++i) write_checks(i);
    write_entry();
    write_repeat();
    return text_;
  }

 private:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void require(std::optional<size_t> place, const std::string& condition,
               const std::string& mistake) {
    line("LWT_ASSERT({}, \"{}{}: {}\");", condition, kMismatchMark,
         place ? std::to_string(*place) : "", mistake);
  }

  const KernelArg& arg(size_t i) const { return variant_.args[places_[i]]; }
  static bool is_pointer(const KernelArg& arg) {
    return arg.has_buffer() || arg.kind == KernelArg::Kind::kNull;
  }

  // What overloads are chosen by.
  static std::string usual_type(const KernelArg& arg) {
    if (is_plain_number(arg)) return own_type(c_type_of(arg.type));
    if (!is_pointer(arg)) return "lwt_any_value";
    if (!arg.has_buffer() || arg.has_fields || c_type_of(arg.type).empty())
      return "lwt_any_pointer";
    return own_type(c_type_of(arg.type)) + "*";
  }

  // With a wildcard in one place.
  std::string type_list(size_t wildcard = SIZE_MAX) const {
    std::string list;
    for (size_t i = 0; i < places_.size(); ++i)
      list += i == wildcard ? ", lwt_any_value" : fmt::format(", lwt_parameter_{}", i);
    return list;
  }

  void write_parameter_types() {
    for (size_t i = 0; i < places_.size(); ++i)
      line("typedef lwt_nth<{}, lwt_types, {}>::lwt_type lwt_parameter_{};", i + 1,
           usual_type(arg(i)), i);
    line("enum {{ lwt_is_callable = lwt_accepts<true{}>::lwt_yes }};", type_list());
    for (size_t i = 0; i < places_.size(); ++i) {
      require(
          places_[i],
          fmt::format("!(lwt_accepts<!LWT_IS_KNOWN && !lwt_is_callable{}>::lwt_yes)", type_list(i)),
          "no overload of the function takes it");
    }
  }

  void write_checks(size_t i) {
    const KernelArg& given = arg(i);
    const std::string type = fmt::format("lwt_parameter_{}", i);
    const auto check = [&](const std::string& condition, const std::string& mistake) {
      require(places_[i], fmt::format("!LWT_IS_KNOWN || ({})", condition), mistake);
    };
    check(fmt::format("{} < lwt_parameter_count", i), "the function takes fewer arguments");
    if (is_pointer(given)) {
      check(given.has_buffer() ? fmt::format("LWT_TAKES_BUFFER({})", type)
                               : fmt::format("LWT_KIND({}) == lwt_pointer", type),
            "the function takes no pointer here, so give a value");
      if (given.has_buffer()) write_buffer_checks(given, type, check);
      return;
    }
    check(fmt::format("LWT_KIND({}) != lwt_pointer", type),
          "the function takes a pointer here, so give a count and a role");
    if (is_plain_number(given)) {
      check(fmt::format("LWT_KIND({0}) == {1} && (LWT_SIZE({0}) >= {2} || LWT_IS_FLAG({0}))", type,
                        kind_of(given.type), given.value.bytes),
            fmt::format("the function takes a type that cannot hold {}", traits(given.type).name));
    } else {
      check(fmt::format("LWT_SIZE({}) == {}", type, given.value.bytes),
            fmt::format("the function does not take {} bytes here", given.value.bytes));
    }
  }

  template <class Check>
  void write_buffer_checks(const KernelArg& given, const std::string& type, Check check) {
    if (given.buffer.is_written())
      check(fmt::format("!LWT_TARGET_IS_CONST({})", type),
            "the function only reads it, so its role must be in");
    if (!given.has_fields && given.type == DataType::kU8 && !given.is_array) return;
    line("typedef LWT_TARGET({0}) {0}_target;", type);
    check(fmt::format("LWT_IS_PLAIN({}_target)", type),
          "the function takes a class here, and not plain data");
    const std::string kind = fmt::format("LWT_KIND({}_target)", type);
    const std::string size = fmt::format("LWT_SIZE({}_target)", type);
    const int64_t bytes = given.buffer.element.bytes;
    const std::string is_raw = size + " == 1";
    if (given.has_fields) {
      return check(fmt::format("{} || {} == {}", is_raw, size, bytes),
                   fmt::format("the function takes elements that are not of {} bytes", bytes));
    }
    // A vector, a complex number or a struct holds several, and a half is often kept in an integer.
    const std::string same_kind =
        c_type_of(given.type).empty() ? "1" : fmt::format("{} == {}", kind, kind_of(given.type));
    check(fmt::format("{0} || ({1} == lwt_other ? {2} % {3} == 0 : {2} == {3} && {4})", is_raw,
                      kind, size, bytes, same_kind),
          fmt::format("the function takes a pointer to another type than {}",
                      traits(given.type).name));
  }

  void write_entry() {
    std::vector<std::string> parameters;
    std::vector<std::string> passed;
    for (size_t i = 0; i < places_.size(); ++i) {
      parameters.push_back(fmt::format("{} lwt_{}", own_type(signature_.parameters[i]), i));
      passed.push_back(fmt::format("LWT_PASS_{0}(lwt_parameter_{1}, lwt_{1})",
                                   is_pointer(arg(i))        ? "POINTER"
                                   : is_plain_number(arg(i)) ? "NUMBER"
                                                             : "BYTES",
                                   i));
    }
    line("#ifndef LWSTUNE_ENTRY\n#define LWSTUNE_ENTRY lwt_entry\n#define LWT_IS_TIMED\n#endif");
    line("#define LWT_CALL LWT_FUNCTION({})", join(passed, ", "));
    line("LWT_EXTERN __attribute__((externally_visible)) {} LWSTUNE_ENTRY({}) {{",
         own_type(signature_.result), parameters.empty() ? "void" : join(parameters, ", "));
    if (!variant_.result) return line("(void)LWT_CALL;\n}}");
    const DataType type = variant_.args[*variant_.result].type;
    line("typedef LWT_TYPE_OF(LWT_CALL) lwt_result;");
    require(variant_.result,
            fmt::format("LWT_KIND(lwt_result) == {} && LWT_SIZE(lwt_result) <= {}", kind_of(type),
                        element_size(type)),
            fmt::format("the function returns nothing that {} can hold", traits(type).name));
    line("return ({})LWT_CALL;\n}}", own_type(signature_.result));
  }

  // The compiler must not know what it calls, or it would hoist the work out of the loop.
  void write_repeat() {
    line(
        "#ifdef LWT_IS_TIMED\nLWT_EXTERN __attribute__((externally_visible, "
        "visibility(\"default\"))) void {}(char* "
        "const* "
        "lwt_at, const lwt_int64_t* lwt_steps, lwt_int64_t lwt_calls) LWT_NOEXCEPT {{",
        kRepeatSymbol);
    std::vector<std::string> passed;
    std::string steps;
    std::string moves = "0";
    for (size_t i = 0; i < places_.size(); ++i) {
      const std::string type = own_type(signature_.parameters[i]);
      line("{0} lwt_{1} = {2}lwt_at[{1}];", type, i,
           is_plain_number(arg(i)) ? "*(" + type + "*)" : "(" + type + ")");
      passed.push_back(fmt::format("lwt_{}", i));
      if (!arg(i).has_buffer() || !arg(i).buffer.is_written()) continue;
      steps += fmt::format(" lwt_{0} = ({1})((char*)lwt_{0} + lwt_steps[{0}]);", i, type);
      moves += fmt::format(" || lwt_steps[{}]", i);
    }
    std::string call = fmt::format("lwt_function({});", join(passed, ", "));
    if (variant_.result) {
      line("{0} *lwt_out = ({0}*)lwt_at[{1}], lwt_result = *lwt_out;", own_type(signature_.result),
           places_.size());
      call = "lwt_result = " + call;
    }
    line("__typeof__(&LWSTUNE_ENTRY) lwt_function = LWSTUNE_ENTRY;");
    line("__asm__(\"\" : \"+r\"(lwt_function));");
    line("if ({}) for (; lwt_calls > 0; --lwt_calls) {{ {}{} }}", moves, call, steps);
    line("for (; lwt_calls > 0; --lwt_calls) {}", call);
    // A store after each call could hold up the next one's loads.
    line("{}}}\n#endif", variant_.result ? "*lwt_out = lwt_result;\n" : "");
  }

  const KernelVariant& variant_;
  const std::vector<size_t>& places_;
  CSignature signature_;
  bool is_c_;
  std::string text_;
};

}  // namespace

FunctionCall::FunctionCall(const KernelVariant& variant)
    : variant_(variant),
      declarations_(variant.args.size()),
      places_(variant.stages.front().args),
      text_(variant.program.text + CallWriter(variant).text()) {
  std::vector<std::string> names;
  names.reserve(variant.args.size());
  for (const KernelArg& arg : variant.args) names.push_back(arg.name);
  const auto declared =
      declared_parameters(without_comments(variant.program.text), variant.stages.front().kernel);
  for (size_t i = 0; declared && declared->size() == places_.size() && i < places_.size(); ++i) {
    declarations_[places_[i]] = (*declared)[i].text;
    if (names[places_[i]].empty()) names[places_[i]] = (*declared)[i].name;
  }
  for (size_t i = 0; i < names.size(); ++i)
    names_.push_back(i == variant.result ? names[i] : argument_label(i, names[i]));
  if (variant.result) places_.push_back(*variant.result);
}

ProgramSource FunctionCall::program(const Params& indices) const {
  const KernelProgram& program = variant_.program;
  return {text_,
          fmt::format("-x {} {} {} {}", is_written_in_c(program) ? "c" : "c++", program.own_options,
                      suite_options(variant_, indices), define_options(variant_, indices))};
}

Error FunctionCall::explained(const Error& failure) const {
  const std::string_view log = failure.what();
  const size_t mark = log.find(kMismatchMark);
  // An error before it may be what has made the signature look wrong.
  if (mark == std::string_view::npos || log.rfind('\n', mark) > log.find("error")) return failure;
  std::string_view rest = log.substr(mark + kMismatchMark.size());
  const std::string_view place = take_until(rest, ':');
  std::string text(trimmed(rest.substr(0, rest.find_first_of("\"\n"))));
  if (place.empty()) return {StatusCode::kInvalidArgument, Diagnostic{text, {field_step("args")}}};
  const auto at = static_cast<size_t>(parse_integer(place));
  if (at == variant_.result)
    return {StatusCode::kInvalidArgument, Diagnostic{text, {field_step("returns")}}};
  if (!declarations_.at(at).empty())
    text += fmt::format("; it is declared as '{}'", declarations_[at]);
  return {StatusCode::kInvalidArgument, Diagnostic{text, path_to_argument(names_[at])}};
}

}  // namespace lwstune::internal::inline workloads
