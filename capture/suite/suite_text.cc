#include "capture/suite/suite_text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace lwstune::internal::inline capture {
namespace {

std::vector<std::string> keys_in_order(const Json& object) {
  static const std::vector<std::string_view> kOrder = split(
      "name captured launches source kernel options include sizes global local default image type "
      "channels width height depth count value role init expected check args stages",
      " ");
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  std::ranges::stable_sort(keys, {},
                           [](const std::string& key) { return std::ranges::find(kOrder, key); });
  return keys;
}

std::string on_one_line(const Json& value) {
  if (!value.is_structured()) return compact_json(value);
  std::vector<std::string> parts;
  if (value.is_array()) {
    for (const Json& element : value) parts.push_back(on_one_line(element));
    return "[" + join(parts, ", ") + "]";
  }
  for (const std::string& key : keys_in_order(value))
    parts.push_back(fmt::format("\"{}\": {}", key, on_one_line(value[key])));
  return "{" + join(parts, ", ") + "}";
}

std::string case_text(const Json& item) {
  std::vector<std::string> lines;
  for (const std::string& key : keys_in_order(item)) {
    std::vector<std::string> args;
    if (key == "args") std::ranges::transform(item[key], std::back_inserter(args), on_one_line);
    lines.push_back(fmt::format("      \"{}\": {}", key,
                                args.empty()
                                    ? on_one_line(item[key])
                                    : "[\n        " + join(args, ",\n        ") + "\n      ]"));
  }
  return "    {\n" + join(lines, ",\n") + "\n    }";
}

}  // namespace

std::string suite_text(const std::string& description, const std::vector<Json>& cases) {
  std::vector<std::string> texts;
  std::ranges::transform(cases, std::back_inserter(texts), case_text);
  return fmt::format("{{\n  \"description\": {},\n  \"cases\": [\n{}\n  ]\n}}\n",
                     compact_json(description), join(texts, ",\n"));
}

}  // namespace lwstune::internal::inline capture
