#include "spec/kernel/element_layout.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "spec/kernel/elements.h"

namespace lwstune::internal::inline spec {

bool ElementLayout::has_one_type() const {
  return std::ranges::count(members, members.front().type, &Member::type) == std::ssize(members);
}

bool ElementLayout::has_padding() const {
  int64_t used = 0;
  for (const Member& member : members) used += member.bytes();
  return used < bytes;
}

bool ElementLayout::has_floats() const {
  return std::ranges::any_of(
      members, [](const Member& member) { return member.is_checked && is_floating(member.type); });
}

bool ElementLayout::has_numbers_of(const ElementLayout& other) const {
  const auto place = [](const Member& one) { return std::tuple(one.type, one.offset, one.count); };
  return bytes == other.bytes && std::ranges::equal(members, other.members, {}, place, place);
}

bool ElementLayout::all_start_as(const Contents& init) const {
  return std::ranges::count(members, init, &Member::init) == std::ssize(members);
}

bool ElementLayout::starts_as(const ElementLayout& other) const {
  return std::ranges::equal(members, other.members, {}, &Member::init, &Member::init);
}

std::vector<std::byte> ElementLayout::gather(const Member& member, Bytes elements) const {
  const int64_t run = member.bytes();
  if (run == bytes) return {elements.begin(), elements.end()};
  const int64_t count = std::ssize(elements) / bytes;
  std::vector<std::byte> values(count * run);
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(&values[i * run], &elements[i * bytes + member.offset], run);
  return values;
}

void ElementLayout::scatter(const Member& member, Bytes values,
                            std::span<std::byte> elements) const {
  const int64_t run = member.bytes();
  for (int64_t i = 0; i < std::ssize(values) / run; ++i)
    std::memcpy(&elements[i * bytes + member.offset], &values[i * run], run);
}

std::vector<std::byte> ElementLayout::make_elements(int64_t total, uint64_t seed) const {
  const Member& first = members.front();
  if (first.bytes() == bytes || !file().path.empty())
    return make_contents(first.init, first.type, total, seed);
  std::vector<std::byte> elements(total, kPoison);
  for (const Member& member : members) {
    scatter(member,
            make_contents(member.init, member.type, total / bytes * member.bytes(),
                          seed + (static_cast<uint64_t>(member.offset) << 32)),
            elements);
  }
  return elements;
}

}  // namespace lwstune::internal::inline spec
