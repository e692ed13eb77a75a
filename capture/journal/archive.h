// Records as bytes. A record type lists its members in `fields(io)`, for both directions.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace lwstune::internal::inline capture {

class ArchiveWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (requires { typename Value::allocator_type; }) {
      put(uint64_t{value.size()});
      for (const auto& element : value) put(element);
    } else if constexpr (requires(Value record) { record.fields(*this); }) {
      const_cast<Value&>(value).fields(*this);
    } else {
      static_assert(std::has_unique_object_representations_v<Value>);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  void put(const std::string& text) {
    put(uint64_t{text.size()});
    bytes += text;
  }
};

// The bytes come from another process, so every length is checked.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  std::string_view take(uint64_t size) {
    if (size > rest_.size()) throw std::runtime_error("a record is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  uint64_t length() {
    uint64_t value = 0;
    get(value);
    return value;
  }
  template <class Value>
  void get(Value& value) {
    if constexpr (requires { typename Value::allocator_type; }) {
      for (uint64_t left = length(); left > 0; --left) get(value.emplace_back());
    } else if constexpr (requires { value.fields(*this); }) {
      value.fields(*this);
    } else {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    }
  }
  void get(std::string& text) { text = take(length()); }

  std::string_view rest_;
};

template <class... Values>
std::string to_bytes(const Values&... values) {
  ArchiveWriter writer;
  writer(values...);
  return std::move(writer.bytes);
}

template <class Value>
Value from_bytes(std::string_view bytes) {
  Value value{};
  ArchiveReader reader(bytes);
  reader(value);
  if constexpr (requires { value.is_sound(); }) {
    if (!value.is_sound()) throw std::runtime_error("a record is damaged");
  }
  return value;
}

}  // namespace lwstune::internal::inline capture
