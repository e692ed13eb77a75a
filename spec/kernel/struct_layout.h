// Places a struct's `fields` as OpenCL C does, for an argument by value and for a buffer's
// elements.
#pragma once

#include "base/numbers.h"
#include "spec/kernel/fields.h"
#include "spec/kernel/parse_context.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline spec {

// A scalar or a vector, or an array of those.
struct Numbers {
  DataType type = DataType::kF32;
  int64_t width = 1;
  int64_t count = 1;

  // A vector of 3 takes the room of 4.
  int64_t vector_bytes() const { return element_size(type) * (width == 3 ? 4 : width); }
  int64_t offset_of(int64_t number) const {
    return number / width * vector_bytes() + number % width * element_size(type);
  }
};

// From `type`, `width` and `count`. Without the last two, a list in `value` is a vector.
Numbers parse_numbers(const Json& item, const ParseContext& context);

// A whole number from `least` up that depends on the sizes alone, or `otherwise` if it is missing.
int64_t fixed_field(const Json& item, const char* name, const ParseContext& context, int64_t least,
                    int64_t otherwise);

template <class Part>
struct Placed {
  std::vector<Part> parts{};  // each has an `offset`
  int64_t bytes = 0;
  int64_t alignment = 1;
};

template <class Part>
class StructPlacer {
 public:
  // Reads what else a member that is no struct has, and returns its parts.
  using ReadNumbers = std::function<std::vector<Part>(const Json& member, const Numbers& numbers)>;

  StructPlacer(const ParseContext& context, int64_t most_parts, ReadNumbers read)
      : context_(context), most_parts_(most_parts), read_(std::move(read)) {}

  Placed<Part> numbers(const Json& item) const {
    const Numbers numbers = parse_numbers(item, context_);
    return {read_(item, numbers), numbers.count * numbers.vector_bytes(), numbers.vector_bytes()};
  }

  // One struct, whatever its `count`.
  Placed<Part> whole(const Json& item) const {
    Placed<Part> placed;
    bool is_packed = false;
    with_field(item, "packed", [&](const Json& value) { is_packed = as_flag(value); });
    with_field(item, "fields", [&](const Json& fields) {
      if (!fields.is_array() || fields.empty()) reject("it must be a list of the struct's members");
      for (size_t i = 0; i < fields.size(); ++i)
        in_context(fmt::format("member {}", i), [&] { append(fields[i], is_packed, placed); });
    });
    placed.bytes = fixed_field(item, "bytes", context_, placed.bytes,
                               round_up(placed.bytes, placed.alignment));
    return placed;
  }

 private:
  void append(const Json& item, bool is_packed, Placed<Part>& placed) const {
    if (!item.is_object()) reject("it must be an object, not {}", item.type_name());
    const bool is_struct = item.contains("fields");
    if (is_struct) check_fields(item, {"fields", "packed", "bytes", "count", "offset", "name"});
    const Placed<Part> one = is_struct ? whole(item) : numbers(item);
    const int64_t repeats = is_struct ? fixed_field(item, "count", context_, 1, 1) : 1;
    const int64_t alignment = is_packed ? 1 : one.alignment;
    const int64_t start =
        fixed_field(item, "offset", context_, placed.bytes, round_up(placed.bytes, alignment));
    if (std::ssize(placed.parts) + repeats * std::ssize(one.parts) > most_parts_)
      reject("the struct passes the limit of {} members", most_parts_);
    for (int64_t i = 0; i < repeats; ++i) {
      for (const Part& part : one.parts)
        placed.parts.emplace_back(part).offset += start + i * one.bytes;
    }
    placed.bytes = start + checked_product({repeats, one.bytes});
    placed.alignment = std::max(placed.alignment, alignment);
  }

  const ParseContext& context_;
  int64_t most_parts_;
  ReadNumbers read_;
};

}  // namespace lwstune::internal::inline spec
