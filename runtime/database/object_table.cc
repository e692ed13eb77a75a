#include "runtime/database/object_table.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "base/error.h"

namespace lwstune::internal::inline runtime {
namespace {

using KeyPath = std::vector<std::string>;

void add_paths(const Json& object, KeyPath& path, std::vector<KeyPath>& paths) {
  for (const auto& item : object.items()) {
    path.push_back(item.key());
    if (item.value().is_object() && !item.value().empty()) {
      add_paths(item.value(), path, paths);
    } else {
      paths.push_back(path);
    }
    path.pop_back();
  }
}

auto& value_at(auto& object, const KeyPath& path) {
  auto* value = &object;
  for (const std::string& key : path) value = &(*value)[key];
  return *value;
}

Json table_of(const std::vector<KeyPath>& paths, const std::vector<const Json*>& objects) {
  Json table{{"same", Json::object()},
             {"columns", Json::array()},
             {"rows", std::vector(objects.size(), Json::array())}};
  for (const KeyPath& path : paths) {
    // As text, since 1 and 1.0 are equal.
    const auto text_in = [&](const Json* one) { return compact_json(value_at(*one, path)); };
    if (std::ranges::count(objects, text_in(objects[0]), text_in) == std::ssize(objects)) {
      value_at(table["same"], path) = value_at(*objects[0], path);
      continue;
    }
    table["columns"].push_back(path);
    for (size_t i = 0; i < objects.size(); ++i)
      table["rows"][i].push_back(value_at(*objects[i], path));
  }
  return table;
}

}  // namespace

Json pack_objects(const std::vector<Json>& objects) {
  std::map<std::vector<KeyPath>, std::vector<const Json*>> by_shape;
  for (const Json& object : objects) {
    KeyPath path;
    std::vector<KeyPath> paths;
    add_paths(object, path, paths);
    by_shape[paths].push_back(&object);
  }
  Json tables = Json::array();
  for (const auto& [paths, alike] : by_shape) tables.push_back(table_of(paths, alike));
  return tables;
}

std::vector<Json> unpack_objects(const Json& tables, int64_t& room) {
  std::vector<Json> objects;
  try {
    for (const Json& table : tables) {
      const std::vector<KeyPath> columns = table.at("columns");
      const Json same = table.at("same").get<Json::object_t>();
      room -= std::ssize(compact_json(same) + compact_json(columns)) * std::ssize(table.at("rows"));
      if (room < 0) reject("its tables hold more than a database may");
      if (std::ranges::any_of(
              columns, [](auto& path) { return path.empty() || path.size() > kMaxJsonDepth; }))
        reject("a table's column has no key, or too many");
      for (const Json& row : table.at("rows")) {
        if (row.size() != columns.size()) reject("a table's row does not fit its columns");
        Json& object = objects.emplace_back(same);
        for (size_t i = 0; i < columns.size(); ++i) value_at(object, columns[i]) = row.at(i);
      }
    }
  } catch (const Json::exception&) {
    reject("a table is not well-formed");
  }
  return objects;
}

}  // namespace lwstune::internal::inline runtime
