#include "workloads/check/compared_buffer.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "spec/kernel/elements.h"

namespace lwstune::internal::inline workloads {

Contents poison_for_sum(DataType type) {
  if (is_floating(type)) return {Contents::Kind::kPoison};
  // A double holds it exactly.
  constexpr uint64_t kUnlikely = 0x000a5b5c5d5e5f61;
  return {Contents::Kind::kConstant,
          static_cast<double>(kUnlikely & ~uint64_t{0} >> (64 - 8 * element_size(type)))};
}

ComparedBuffer::ComparedBuffer(BufferSet& buffers, size_t index, Rule rule,
                               std::vector<std::byte> values)
    : buffers_(buffers), index_(index), rule_(std::move(rule)), is_learned_(values.empty()) {
  std::vector<Member>& members = rule_.element.members;
  std::erase_if(members, [](const Member& member) { return !member.is_checked; });
  for (const Member& member : members) {
    std::string name = buffers[index].name;
    if (!member.name.empty()) {
      name = fmt::format("the member {} of {}", member.name, name);
    } else if (members.size() > 1) {
      name = fmt::format("the member at byte {} of {}", member.offset, name);
    }
    parts_.push_back({member, name});
  }
  if (is_learned_) return;
  const bool differs = !std::ranges::equal(values, buffers_.initial(index_));
  expect(std::move(values), differs);
}

std::vector<Summary> ComparedBuffer::summarise(std::vector<std::byte> contents) const {
  const ElementLayout& element = rule_.element;
  if (rule_.comparison == Comparison::kSorted) sort_elements(contents, element);
  std::vector<Summary> summaries;
  for (const Member& member : element.members) {
    // An expected total may be one number, though the elements are float3.
    const bool is_whole = member.bytes() == element.bytes || std::ssize(contents) < element.bytes;
    Summary summary{{}, member.type};
    if (is_whole && element.members.size() == 1) {
      summary.values.swap(contents);
    } else {
      summary.values = element.gather(member, contents);
    }
    summaries.push_back(rule_.comparison == Comparison::kSum ? sum_of(summary.values, member.type)
                                                             : std::move(summary));
  }
  return summaries;
}

void ComparedBuffer::expect(std::vector<std::byte> contents, bool differs_from_initial) {
  const bool is_in_place = buffers_[index_].read && rule_.comparison == Comparison::kEach;
  const bool has_tolerance = std::ranges::any_of(
      rule_.element.members, [](const Member& member) { return member.tolerance > 0; });
  must_change_ = differs_from_initial && (rule_.comparison != Comparison::kEach ||
                                          (has_tolerance && rule_.tolerance.is_of_update));
  elements_like_second_fill_ =
      rule_.comparison == Comparison::kSorted ? count_filled(contents, kSecondPoison) : 0;
  std::vector<Summary> summaries = summarise(std::move(contents));
  for (size_t i = 0; i < parts_.size(); ++i) {
    ComparedMember& part = parts_[i];
    Bytes before = is_in_place ? buffers_.initial(index_) : Bytes();
    if (part.member.bytes() < rule_.element.bytes) before = part.before = values_in(before, part);
    Tolerance tolerance = rule_.tolerance;
    tolerance.share = part.member.tolerance.value_or(0);
    tolerance.is_of_update = tolerance.is_of_update && is_in_place;
    tolerance.least_size = summaries[i].size_of_terms;
    part.expected =
        ExpectedOutput(std::move(summaries[i].values), before, summaries[i].type, tolerance);
  }
}

void ComparedBuffer::learn(const std::string& reference_name) {
  if (rule_.comparison == Comparison::kSum) require_whole_sum(reference_name);
  expect(written_part(), buffers_.has_changed(index_));
}

void ComparedBuffer::require_whole_sum(const std::string& reference_name) {
  const std::vector<std::byte> contents = written_part();
  for (const ComparedMember& part : parts_) {
    const DataType type = part.member.type;
    const size_t size = element_size(type);
    const std::vector<std::byte> poison =
        make_contents(poison_for_sum(type), type, element_size(type), 0);
    // A narrow integer may be that number by chance.
    if ((size < 4 && !is_floating(type)) ||
        !std::ranges::equal(buffers_.initial(index_).subspan(part.member.offset, size), poison))
      continue;
    const std::vector<std::byte> terms = values_in(contents, part);
    for (size_t at = 0; at < terms.size(); at += size) {
      if (std::memcmp(&terms[at], poison.data(), size) != 0) continue;
      fail(StatusCode::kWrongOutput,
           "{} leaves element {} of {} unwritten, so it has no sum; check 'count', or give 'init': "
           "0",
           reference_name, at / part.member.bytes(), part.name);
    }
  }
}

bool ComparedBuffer::holds_fill(Bytes element, std::byte fill) const {
  return std::ranges::all_of(rule_.element.members, [&](const Member& member) {
    return !member.is_poisoned() ||
           std::ranges::count(element.subspan(member.offset, member.bytes()), fill) ==
               member.bytes();
  });
}

int64_t ComparedBuffer::count_filled(Bytes contents, std::byte fill) const {
  int64_t count = 0;
  for (int64_t at = 0; at < std::ssize(contents); at += rule_.element.bytes)
    count += holds_fill(contents.subspan(at), fill) ? 1 : 0;
  return count;
}

bool ComparedBuffer::may_be_partly_unwritten() const {
  return is_learned_ && rule_.comparison != Comparison::kSum &&
         std::ranges::any_of(parts_, [](const ComparedMember& part) {
           const auto size = static_cast<ptrdiff_t>(element_size(part.member.type));
           return part.member.is_poisoned() &&
                  !std::ranges::search_n(part.expected.values(), size, kPoison).empty();
         });
}

void ComparedBuffer::find_unwritten() {
  const std::vector<std::byte> contents = buffers_.contents(index_);
  const bool is_sorted = rule_.comparison == Comparison::kSorted;
  if (is_sorted)
    unwritten_elements_ = count_filled(contents, kSecondPoison) - elements_like_second_fill_;
  for (ComparedMember& part : parts_) {
    if (!part.member.is_poisoned()) continue;
    if (is_sorted) {
      part.expected.take_last_for_unwritten(unwritten_elements_ * part.member.count);
    } else {
      part.expected.find_unwritten(values_in(contents, part), kSecondPoison);
    }
  }
}

std::vector<std::byte> ComparedBuffer::written_part() {
  std::vector<std::byte> contents = buffers_.contents(index_);
  const size_t size = rule_.element.bytes;
  const Bytes initial = buffers_.initial(index_);
  while (rule_.has_spare_room && contents.size() > size &&
         std::ranges::equal(Bytes(contents).last(size), initial.first(size)))
    contents.resize(contents.size() - size);
  // As many elements as the reference leaves unwritten may hold the fill, and count as poison.
  int64_t spare = buffers_.fill() == kPoison ? 0 : unwritten_elements_;
  for (size_t at = 0; spare > 0 && at < contents.size(); at += size) {
    if (!holds_fill(Bytes(contents).subspan(at), buffers_.fill())) continue;
    for (const Member& member : rule_.element.members) {
      if (member.is_poisoned()) std::fill_n(&contents[at + member.offset], member.bytes(), kPoison);
    }
    --spare;
  }
  return contents;
}

std::vector<Summary> ComparedBuffer::observe() { return summarise(written_part()); }

std::vector<Mismatch> ComparedBuffer::compare() {
  std::vector<Mismatch> mismatches(parts_.size());
  const std::byte fill = rule_.comparison == Comparison::kEach ? buffers_.fill() : kPoison;
  if (rule_.comparison == Comparison::kEach && rule_.element.is_one_number()) {
    buffers_.read(index_, [&](Bytes piece, int64_t at) {
      parts_[0].expected.compare(piece, at, fill, mismatches[0]);
    });
    return mismatches;
  }
  const std::vector<Summary> summaries = observe();
  for (size_t i = 0; i < parts_.size(); ++i)
    parts_[i].expected.compare(summaries[i].values, 0, fill, mismatches[i]);
  return mismatches;
}

std::string ComparedBuffer::describe(const ComparedMember& part, const Mismatch& mismatch) const {
  if (rule_.comparison == Comparison::kSum)
    return fmt::format("in {}, the sum is {}", part.name, mismatch.describe_first());
  return fmt::format("in {}, {}{}", part.name,
                     rule_.comparison == Comparison::kSorted ? "once sorted, " : "",
                     mismatch.describe(part.expected.elements(), part.member.count));
}

}  // namespace lwstune::internal::inline workloads
