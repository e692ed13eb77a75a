// JSON that other programs wrote: Google Benchmark's results, T4 and Kernel Tuner's caches. It is
// read by RapidJSON, since it reaches hundreds of megabytes and holds NaN and Infinity.
#pragma once

#include <rapidjson/document.h>

#include <string>
#include <string_view>

#include "formats/json/rapidjson_allocator.h"

namespace lwstune::internal::inline formats {

// Allows comments, trailing commas, and numbers that are not finite as Python or printf spells
// them.
class ForeignJson {
 public:
  using Document = rapidjson::GenericDocument<
      rapidjson::UTF8<>, rapidjson::MemoryPoolAllocator<CheckedAllocator>, CheckedAllocator>;
  using Value = Document::ValueType;

  // Text that is cut short is refused, unless the root has the object `growing`, to which its
  // writer appends. That then keeps its whole members.
  explicit ForeignJson(std::string text, const char* growing = nullptr);
  // The values point into the text.
  ForeignJson(ForeignJson&&) = delete;

  const Value& root() const { return document_; }
  bool is_cut_short() const { return is_cut_short_; }

 private:
  std::string text_;
  Document document_;
  bool is_cut_short_ = false;
};

// Null where there is none. Of a key that is repeated the last counts, as in those programs' own
// Python tools.
inline const ForeignJson::Value& field(const ForeignJson::Value& object, std::string_view key) {
  static const ForeignJson::Value missing;
  if (!object.IsObject()) return missing;
  for (auto one = object.MemberEnd(); one != object.MemberBegin();) {
    --one;
    if (key == std::string_view(one->name.GetString(), one->name.GetStringLength()))
      return one->value;
  }
  return missing;
}

}  // namespace lwstune::internal::inline formats
