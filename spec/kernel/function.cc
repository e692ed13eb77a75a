#include "spec/kernel/function.h"

#include <cstring>
#include <filesystem>

#include "spec/kernel/elements.h"
#include "spec/kernel/fields.h"
#include "spec/source/options.h"
#include "spec/source/source_text.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline spec {
namespace {

void require_known_marks(const KernelVariant& variant) {
  std::string_view rest = variant.program.options;
  for (take_until(rest, '{'); !rest.empty(); take_until(rest, '{')) {
    const std::string name(rest.substr(0, rest.find('}')));
    if (is_identifier(name) && std::ranges::count(variant.params, name, &Parameter::name) == 0)
      reject_field("options", "'{{{}}}' is not one of the parameters", name);
  }
}

void add_result(const Json& returns, const ParseContext& context, KernelVariant& variant) {
  check_fields(returns, {"type", "tolerance", "expected"});
  Json buffer = returns;
  buffer.update({{"count", 1}, {"role", "out"}, {"name", "the result"}});
  variant.result = variant.args.size();
  if (const DataType type = variant.args.emplace_back(parse_kernel_arg(buffer, context)).type;
      c_type_of(type).empty())
    reject("C has no type for {}; return it in a buffer", traits(type).name);
}

std::string parameter_type(const KernelArg& arg) {
  if (is_plain_number(arg)) return c_type_of(arg.type);
  if (!arg.has_buffer()) return "const void*";
  const bool is_raw = arg.type == DataType::kU8 || c_type_of(arg.type).empty();
  return fmt::format("{}{}*", arg.buffer.is_written() ? "" : "const ",
                     is_raw ? "void" : c_type_of(arg.type));
}

}  // namespace

std::string plain_name(const std::string& function) {
  const std::string_view qualified =
      trimmed(std::string_view(function).substr(0, function.find('<')));
  std::vector<std::string_view> parts = split(qualified, ":");
  const std::string name(parts.back());
  std::erase(parts, "");
  const bool has_arguments = function.find('<') != std::string::npos;
  const auto is_foreign = [](char c) { return c < ' ' || std::strchr(";{}#\"'\\", c) != nullptr; };
  if (!is_identifier(name) || !std::ranges::all_of(parts, is_identifier) ||
      (has_arguments && !function.ends_with('>')) || std::ranges::any_of(function, is_foreign))
    reject("'{}' is not a function's name, such as fir or dsp::fir<TAPS>", function);
  return name;
}

void read_function(const Json& item, KernelVariant& variant) {
  KernelStage& stage = variant.stages.back();
  with_field(item, "function", [&](const Json& value) {
    stage.kernel = plain_name(variant.function = as_text(value));
  });
  for (const char* field : {"kernel", "global", "local", "bounds_checked", "large_groups"}) {
    if (item.contains(field)) reject_field(field, "a 'function' has none; it is called once");
  }
  stage.global = as_expressions(1, {});
  stage.leaves_local_to_driver = true;
}

void complete_function(const Json& item, const ParseContext& context, KernelVariant& variant) {
  if (variant.stages.size() > 1)
    reject_field("stages", "they are for kernels; let one function call the others");
  for (size_t i = 0; i < variant.args.size(); ++i) {
    using enum KernelArg::Kind;
    if (const auto kind = variant.args[i].kind;
        kind == kLocal || kind == kImage || kind == kSampler)
      reject({"a function takes no local memory, image or sampler; use a buffer",
              path_to_argument(fmt::format("argument {}", i))});
  }
  if (std::ranges::any_of(expressions_of(variant, true),
                          [](const Expression* one) { return uses_local_size(*one); }))
    reject_field("function", "it has no local size, so no expression can use LWS_X");
  require_known_marks(variant);
  with_field(item, "returns", [&](const Json& value) { add_result(value, context, variant); });
}

bool is_written_in_c(const KernelProgram& program) {
  for (const std::string& word : option_words(program.options)) {
    if (word.starts_with("-std=") && word.find("++") == std::string::npos) return true;
  }
  const auto count = [&](const char* extension) {
    return std::ranges::count_if(program.paths, [&](const std::filesystem::path& path) {
      return path.extension() == extension;
    });
  };
  return count(".c") > 0 && count(".c") + count(".h") == std::ssize(program.paths);
}

std::string c_type_of(DataType type) {
  const int bits = 8 * element_size(type);
  if (is_floating(type)) return bits == 16 ? "" : bits == 32 ? "float" : "double";
  const bool is_unsigned =
      traits(type).encoding == Encoding::kUnsigned || type == DataType::kQasymm8;
  return fmt::format("{}int{}_t", is_unsigned ? "u" : "", bits);
}

bool is_plain_number(const KernelArg& arg) {
  return arg.kind == KernelArg::Kind::kScalar && arg.value.elements.size() == 1 &&
         !c_type_of(arg.type).empty();
}

CSignature c_signature_of(const KernelVariant& variant) {
  CSignature signature{variant.result ? c_type_of(variant.args[*variant.result].type) : "void", {}};
  for (const size_t place : variant.stages.front().args)
    signature.parameters.push_back(parameter_type(variant.args[place]));
  return signature;
}

}  // namespace lwstune::internal::inline spec
