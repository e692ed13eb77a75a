#include "formats/tuners/json_rows.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>

#include "base/error.h"
#include "base/rapidjson_allocator.h"

namespace lwstune::internal {
namespace {

// Its methods have the names that the parser calls.
// NOLINTBEGIN(readability-identifier-naming)
class RowBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, RowBuilder> {
 public:
  RowBuilder(const std::vector<std::string>& tables, const std::function<void(const Json&)>& visit)
      : tables_(tables), visit_(visit) {}

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool Int(int value) { return add(value); }
  bool Uint(unsigned value) { return add(value); }
  bool Int64(int64_t value) { return add(value); }
  bool Uint64(uint64_t value) { return add(value); }
  bool Double(double value) { return add(value); }
  bool String(const char* text, size_t size, bool /*copy*/) {
    return add(std::string_view(text, size));
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    key_.assign(text, size);
    return true;
  }
  bool StartObject() { return open(Json::value_t::object); }
  bool StartArray() { return open(Json::value_t::array); }
  bool EndObject(size_t /*count*/) { return close(); }
  bool EndArray(size_t /*count*/) { return close(); }

  JsonOutline outline;
  bool has_seen_table = false;

 private:
  static constexpr size_t kTableDepth = 2;

  bool is_skipping() const { return in_table_ && !visit_; }

  Json& next_slot() {
    if (open_.empty()) return outline.head;
    if (in_table_ && open_.size() == kTableDepth) return row_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[key_];
  }

  template <class Value>
  bool add(Value value) {
    if (!is_skipping()) next_slot() = value;
    return end_value();
  }

  bool open(Json::value_t type) {
    if (open_.size() >= kMaxJsonDepth) reject("nested deeper than the limit of {}", kMaxJsonDepth);
    open_.push_back(is_skipping() ? nullptr : &(next_slot() = type));
    if (open_.size() == kTableDepth && std::ranges::count(tables_, key_) > 0)
      in_table_ = has_seen_table = true;
    return true;
  }

  bool close() {
    if (open_.size() == kTableDepth) in_table_ = false;
    open_.pop_back();
    return end_value();
  }

  bool end_value() {
    if (!in_table_ || open_.size() != kTableDepth) return true;
    ++outline.rows;
    if (visit_) visit_(row_);
    return true;
  }

  const std::vector<std::string>& tables_;
  const std::function<void(const Json&)>& visit_;
  std::vector<Json*> open_;
  std::string key_;
  Json row_;
  bool in_table_ = false;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

JsonOutline read_json_rows(const std::string& text, const std::vector<std::string>& tables,
                           const std::function<void(const Json&)>& visit) {
  constexpr unsigned kFlags = rapidjson::kParseNanAndInfFlag | rapidjson::kParseCommentsFlag |
                              rapidjson::kParseTrailingCommasFlag |
                              rapidjson::kParseValidateEncodingFlag;
  // With its end, since the check of the encoding would read a whole character past that.
  rapidjson::MemoryStream stream(text.data(), text.size());
  RowBuilder builder(tables, visit);
  rapidjson::GenericReader<rapidjson::UTF8<>, rapidjson::UTF8<>, CheckedAllocator> reader;
  const rapidjson::ParseResult result = reader.Parse<kFlags>(stream, builder);
  if (!result.IsError()) return std::move(builder.outline);

  const size_t offset = std::min(result.Offset(), text.size());
  // Any later row would have to be closed.
  if (!builder.has_seen_table || text.find('}', offset) != std::string::npos) {
    reject("line {}: not whole, valid JSON in UTF-8: {}",
           1 + std::ranges::count(std::string_view(text).substr(0, offset), '\n'),
           rapidjson::GetParseError_En(result.Code()));
  }
  builder.outline.is_cut_short = true;
  return std::move(builder.outline);
}

bool begins_json_object(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return false;
  const std::string_view rest = text.substr(first);
  const bool is_comment = rest.starts_with("//") || rest.starts_with("/*");
  return rest.starts_with('{') || (is_comment && rest.find('{') != std::string_view::npos);
}

}  // namespace lwstune::internal
