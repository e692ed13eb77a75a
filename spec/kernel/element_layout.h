// What one element of a buffer is made of: one number, or a struct's members.
#pragma once

#include <optional>
#include <span>

#include "spec/kernel/contents.h"

namespace lwstune::internal::inline spec {

using Bytes = std::span<const std::byte>;

// Numbers of one type, side by side.
struct Member {
  DataType type = DataType::kU8;
  int64_t offset = 0;
  int64_t count = 1;
  std::string name{};
  Contents init{};  // a file fills all the members
  std::optional<double> tolerance{};
  bool is_checked = true;

  int64_t bytes() const { return count * element_size(type); }
  bool is_poisoned() const { return init.kind == Contents::Kind::kPoison; }
};

// Bytes that are in no member are padding.
struct ElementLayout {
  std::vector<Member> members{};  // by offset
  int64_t bytes = 0;

  static ElementLayout of(DataType type) { return {{Member{type}}, element_size(type)}; }

  bool is_one_number() const { return bytes == element_size(members.front().type); }
  bool has_one_type() const;
  bool has_padding() const;
  bool has_floats() const;
  bool has_numbers_of(const ElementLayout& other) const;

  const DataFile& file() const { return members.front().init.file; }
  bool all_start_as(const Contents& init) const;
  bool starts_as(const ElementLayout& other) const;

  // One member of every element, without the gaps.
  std::vector<std::byte> gather(const Member& member, Bytes elements) const;
  void scatter(const Member& member, Bytes values, std::span<std::byte> elements) const;

  // As make_contents(), for `total` bytes of elements.
  std::vector<std::byte> make_elements(int64_t total, uint64_t seed) const;
};

}  // namespace lwstune::internal::inline spec
