#include "formats/c_header/function_members.h"

#include <nlohmann/json.hpp>

#include <bit>

#include "base/text.h"
#include "formats/c_header/c_text.h"

namespace lwstune::internal::inline formats {
namespace {

// A database is not trusted to hold code.
std::string type_in(const Json& value) {
  const std::string type = value.is_string() ? value : "?";
  if (type.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_* ") != std::string::npos)
    reject("its signature is damaged; run `lwstune tune` again");
  return type;
}

std::string prototype(const Json& signature, const std::string& declarator) {
  std::vector<std::string> parameters;
  for (const Json& type : member(signature, "args")) parameters.push_back(type_in(type));
  return fmt::format("{} {}({});\n", type_in(member(signature, "returns")), declarator,
                     parameters.empty() ? "void" : join(parameters, ", "));
}

}  // namespace

FunctionMembers::FunctionMembers(const ShippedFamily& family, FunctionObject* object)
    : family_(family), object_(object) {
  for (const auto& [name, device] : family.devices) {
    std::vector<ShippedFamily::Tuned> builds = device.choices;
    for (const auto& [sizes, tuned] : device.tuned) builds.push_back(tuned);
    for (const ShippedFamily::Tuned& build : builds) {
      for (const auto& [parameter, value] : build.config.params) parameters_.insert(parameter);
      // Those that have not won count too, so that a program does not depend on the winners.
      for (const Json& variant : member(*build.family, "variants")) {
        signatures_[text_of(variant, "name")] = member(variant, "signature");
      }
    }
  }
  has_one_signature_ = std::ranges::all_of(
      signatures_, [this](const auto& one) { return one.second == signatures_.begin()->second; });
}

std::string FunctionMembers::assignments(const ShippedFamily::OnDevice& device,
                                         const ShippedFamily::Tuned& build) {
  std::string text;
  const auto assign = [&](const std::string& field, const auto& value) {
    text += fmt::format("      launch->{} = {};\n", field, value);
  };
  const Params& values = build.config.params;
  for (const std::string& name : parameters_)
    assign("param_" + c_name(name), values.contains(name) ? values.at(name) : 0);
  if (object_ == nullptr) return text;
  const std::string symbol = object_->add(device, build);
  declarations_.insert(prototype(signatures_.at(build.config.variant), symbol));
  if (has_one_signature_) assign("function", symbol);
  for (const auto& [variant, signature] : signatures_) {
    if (!has_one_signature_)
      assign("function_" + c_name(variant), variant == build.config.variant ? symbol : "NULL");
  }
  return text;
}

std::string FunctionMembers::members() const {
  std::string text;
  for (const std::string& name : parameters_)
    text += fmt::format("  int64_t param_{};\n", c_name(name));
  if (object_ == nullptr) return text;
  if (has_one_signature_)
    return text + "  " + prototype(signatures_.begin()->second, "(*function)");
  for (const auto& [variant, signature] : signatures_)
    text += "  " + prototype(signature, fmt::format("(*function_{})", c_name(variant)));
  return text;
}

std::string FunctionMembers::declarations() const {
  if (object_ == nullptr) return "";
  return fmt::format(
      "\n#include <string.h>\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\nunsigned long long "
      "{}(void);\n{}#ifdef "
      "__cplusplus\n}}\n#endif\n",
      kFeaturesSymbol, join(std::vector(declarations_.begin(), declarations_.end()), ""));
}

// That of this name first, and then the others, from the one with the most extensions.
std::string FunctionMembers::search(const std::string& prefix) const {
  if (object_ == nullptr) return "";
  std::multimap<int, std::string, std::greater<>> tries;
  for (const auto& [name, device] : family_.devices) {
    const uint64_t features = device.processor.features;
    tries.emplace(std::popcount(features),
                  fmt::format("    if (!found && (features & {0:#x}ULL) == {0:#x}ULL && (borrows "
                              "|| !strcmp(device_name, {1}))) {{\n"
                              "      found = {2}_{3}_find(sizes, left, launch);\n"
                              "      launch->borrowed_from = borrows ? {1} : NULL;\n    }}\n",
                              features, c_string(name), prefix, tries.size()));
  }
  std::string text = fmt::format(
      "  const unsigned long long features = {}();\n"
      "  for (int borrows = device_name == NULL; borrows < 2; ++borrows) {{\n",
      kFeaturesSymbol);
  for (const auto& [count, attempt] : tries) text += attempt;
  return text + "  }\n";
}

}  // namespace lwstune::internal::inline formats
