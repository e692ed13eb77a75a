#include <cmath>

#include "base/text.h"
#include "formats/t1/python/operations.h"
#include "formats/t1/python/translate.h"
#include "formats/t1/translation.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline formats::t1 {
namespace {

python::Value as_type(const python::Value& value, const std::string& type) {
  if (value.is_array()) reject("a value is itself a list");
  if (type == "string") return value;
  if (!value.is_number()) reject("{} is not of the Type {}", compact_json(value), type);
  if (type == "float" || type == "double") return value.get<double>();
  python::Value whole = python::call("int", Json::array({value}));
  if (whole != value || (type != "int" && value < 0) || (type == "bool" && value > 1))
    reject("{} is not of the Type {}", compact_json(value), type);
  return whole;
}

python::Value values_of(const Field& parameter, const std::string& type) {
  const Field field = parameter["Values"];
  python::Value values = field.evaluated({});
  if (!values.is_array()) values = Json::array({values});
  if (values.empty()) field.refuse("it gives no value");
  for (python::Value& value : values) value = field.within([&] { return as_type(value, type); });
  return values;
}

// As a suite lists them. It would take floats that are all whole for integers, unless they are
// text.
Json suite_values(const python::Value& values, const std::string& type) {
  const auto is_whole_float = [](const python::Value& value) {
    return value.is_number_float() && value == std::trunc(value.get<double>());
  };
  const bool needs_text = std::ranges::all_of(values, is_whole_float);
  Json listed = Json::array();
  for (const python::Value& value : values)
    listed.push_back(type == "bool" ? Json(value != 0)
                     : needs_text   ? Json(compact_json(value))
                                    : value);
  return listed;
}

// Neither tuner reads it, so published files have some that are in a list, or are no candidate.
std::optional<python::Value> default_of(const Field& field, const python::Value& values) {
  Json given =
      field.value().is_array() && field.value().size() == 1 ? field.value()[0] : field.value();
  const auto find = [&] { return std::find(values.begin(), values.end(), given); };
  if (find() == values.end()) std::ignore = to_status([&] { given = Field(given).evaluated({}); });
  return find() == values.end() ? std::nullopt : std::optional(*find());
}

// Those of the parameters that a condition uses, if they break it.
void drop_defaults_against(const Field& condition, Translation& translation) {
  if (!translation.item.contains("default")) return;
  Json& defaults = translation.item["default"];
  const python::Node node = condition.expression();
  python::Bindings given;
  for (const std::string& name : python::parameters_of(node, translation.names)) {
    if (defaults.contains(name)) given.emplace_back(name, defaults[name]);
  }
  // It cannot be evaluated while one that it needs is left open.
  bool holds = true;
  std::ignore =
      to_status([&] { holds = python::is_true(python::evaluate(node, translation.names, given)); });
  if (holds || given.empty()) return;
  std::vector<std::string> dropped;
  for (const auto& [name, value] : given) defaults.erase(dropped.emplace_back(name));
  translation.warn(fmt::format("the Default of {} is ignored, since it breaks the condition \"{}\"",
                               join(dropped, " and "), condition.text()));
  if (defaults.empty()) translation.item.erase("default");
}

}  // namespace

void translate_parameters(const Field& space, Translation& translation) {
  for (const Field& parameter : space["TuningParameters"].required().items()) {
    const std::string name = parameter["Name"].text();
    if (!is_identifier(name)) parameter["Name"].refuse("'{}' cannot be a macro's name", name);
    const std::string type =
        parameter["Type"].one_of({"int", "uint", "float", "double", "bool", "string"});
    const auto [place, is_new] =
        translation.names.parameters.emplace(name, values_of(parameter, type));
    if (!is_new) parameter["Name"].refuse("an earlier parameter is called {} too", name);
    translation.item["params"][name] = suite_values(place->second, type);
    if (!parameter["Default"]) continue;
    if (const auto value = default_of(parameter["Default"], place->second)) {
      translation.item["default"][name] = *value;
    } else {
      translation.warn(fmt::format("the Default of {} is ignored, since {} is not among its Values",
                                   name, compact_json(parameter["Default"].value())));
    }
  }
}

void translate_conditions(const Field& space, Translation& translation) {
  for (const Field& condition : space["Conditions"].items()) {
    const Field expression = condition["Expression"];
    translation.item["constraints"].push_back(expression.with_expression(
        [&](const python::Node& node) { return python::translate(node, translation.names); }));
    drop_defaults_against(expression, translation);
  }
}

}  // namespace lwstune::internal::inline formats::t1
