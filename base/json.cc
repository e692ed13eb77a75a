#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"

namespace lwstune::internal::inline base {
namespace {

// The library's own builder has no depth limit and lets a repeated key win silently.
class StrictBuilder final : public nlohmann::json_sax<Json> {
 public:
  explicit StrictBuilder(Json& root) : slot_(&root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return open(Json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    auto& object = open_.back()->get_ref<Json::object_t&>();
    const size_t before = object.size();
    // Keys mostly come sorted, which makes the hint right.
    slot_ = &object.emplace_hint(object.end(), name, nullptr)->second;
    if (object.size() == before) reject("the key '{}' appears twice in one object", name);
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    reject("not whole, valid JSON in UTF-8: {}", message.substr(message.find("] ") + 2, 300));
  }

 private:
  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) slot_ = &open_.back()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }

  bool open(Json::value_t type) {
    if (open_.size() >= kMaxJsonDepth) reject("nested deeper than the limit of {}", kMaxJsonDepth);
    add(type);
    open_.push_back(slot_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* slot_;
  std::vector<Json*> open_;
};

// From the leaves up, since the library's destructor allocates for each container that is not
// empty.
void dismantle(Json& value) {
  if (!value.is_structured()) return;
  for (Json& part : value) dismantle(part);
  value.clear();
}

void append_indented(const Json& value, size_t depth, size_t levels, std::string& text) {
  if (depth == levels || !value.is_structured() || value.empty())
    return void(text += compact_json(value));
  text += value.is_object() ? '{' : '[';
  for (auto part = value.begin(); part != value.end(); ++part) {
    text.append(part == value.begin() ? "\n" : ",\n").append(depth + 1, ' ');
    if (value.is_object()) text.append(compact_json(part.key())).append(": ");
    append_indented(*part, depth + 1, levels, text);
  }
  text.append("\n").append(depth, ' ') += value.is_object() ? '}' : ']';
}

}  // namespace

Json parse_json(std::string_view text, const std::string& name) {
  Json root;
  StrictBuilder builder(root);
  // The parser would take a NUL for the end of the file.
  check_is_text(text, name);
  in_context(name, [&] {
    try {
      Json::sax_parse(text, &builder, Json::input_format_t::json, true, true);
    } catch (const std::bad_alloc&) {
      dismantle(root);
      throw;
    }
  });
  return root;
}

std::string pretty_json(const Json& value, size_t levels) {
  std::string text;
  append_indented(value, 0, levels, text);
  return text + "\n";
}

std::string compact_json(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& object, std::string_view key) {
  static const Json missing;
  const auto found = object.find(key);
  return found == object.end() ? missing : *found;
}

}  // namespace lwstune::internal::inline base
