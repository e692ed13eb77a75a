#include "workloads/kernel/element_match.h"

#include <algorithm>
#include <bit>

#include "base/numbers.h"
#include "base/text.h"
#include "spec/kernel/elements.h"

namespace lwstune::internal::inline workloads {
namespace {

using ArgKind = KernelArg::Kind;

bool is_one_run(const ElementLayout& layout) {
  return !layout.members.empty() && layout.has_one_type() && !layout.has_padding();
}

bool is_bytes(const ElementLayout& layout) {
  return is_one_run(layout) && element_size(layout.members.front().type) == 1;
}

// A kernel may walk through any array of numbers with a vector, and take the rest one by one.
bool is_like_a_vector(const ElementLayout& layout) {
  return is_one_run(layout) && std::has_single_bit(static_cast<uint64_t>(layout.bytes));
}

bool is_same_number(DataType declared, DataType given) {
  const int64_t size = element_size(declared);
  // Without cl_khr_fp16, kernels hold 16-bit floats as shorts.
  const bool holds_bits = size == 2 && !is_floating(declared);
  return size == element_size(given) && (holds_bits || is_floating(declared) == is_floating(given));
}

// Null for padding.
const Member* member_at(const ElementLayout& layout, int64_t offset) {
  const auto after = std::ranges::upper_bound(layout.members, offset, {}, &Member::offset);
  if (after == layout.members.begin()) return nullptr;
  const Member& before = *std::prev(after);
  return offset < before.offset + before.bytes() ? &before : nullptr;
}

class ElementMatcher {
 public:
  ElementMatcher(const ArgDeclaration& declared, const KernelArg& arg)
      : name_(declared.type),
        is_built_in_(declared.is_built_in),
        wanted_(declared.layout),
        arg_(arg),
        given_(is_by_value() ? arg.value.layout() : arg.buffer.element),
        type_(given_.members.front().type) {}

  std::optional<Diagnostic> match() {
    if (is_by_value()) {
      match_value();
    } else if (is_built_in_ && is_bytes(wanted_)) {
      match_byte_pointer();
    } else if (arg_.has_fields && !is_vector_of_fields()) {
      match_struct(given_.bytes);
    } else {
      match_numbers();
    }
    return warning_;
  }

 private:
  bool is_by_value() const {
    return arg_.kind == ArgKind::kScalar || arg_.kind == ArgKind::kStruct;
  }
  bool has_one_type() const { return !wanted_.members.empty() && wanted_.has_one_type(); }
  bool is_vector_of_fields() const {
    return is_one_run(given_) && !is_bytes(given_) && is_like_a_vector(wanted_) &&
           (given_.bytes % wanted_.bytes == 0 || wanted_.bytes % given_.bytes == 0);
  }

  Diagnostic other_type(std::string advice = "") const {
    const std::string base(is_built_in_ ? "" : opencl_name(wanted_.members[0].type));
    const std::string given(traits(type_).name);
    return {.text = fmt::format("it is a {}{}, but the suite says {}", name_,
                                base.empty() ? "" : ", which is made of " + base, given),
            .advice = std::move(advice),
            .cause = "wrong_type",
            .facts = {{"declared", name_}, {"base", base}, {"given", given}}};
  }

  [[noreturn]] void refuse_type() const {
    const bool needs_advice = !is_by_value() && !arg_.is_array;
    reject(other_type(needs_advice ? "; give it that type, or u8 for raw bytes" : ""));
  }

  // Under a typedef, a kernel often only moves the bits.
  void match_type(bool is_misread) {
    const DataType wanted = wanted_.members.front().type;
    if (is_same_number(wanted, type_)) return;
    if (is_built_in_ || is_misread || element_size(wanted) != element_size(type_)) refuse_type();
    warning_ = other_type();
  }

  void match_value() {
    if (arg_.kind == ArgKind::kStruct || !has_one_type()) return match_struct(given_.bytes);
    match_type(std::ranges::any_of(arg_.value.elements, [](const ByValue::Element& value) {
      return value.expression || value.number != 0;
    }));
    match_size(given_.bytes);
  }

  // Many libraries pass every buffer so. But NumPy's usual types come from a forgotten astype().
  void match_byte_pointer() const {
    const bool is_numpys_usual = element_size(type_) == 8 && given_.file().offset > 0;
    if (arg_.has_fields || element_size(type_) == 1 || !(arg_.is_array || is_numpys_usual)) return;
    if (arg_.is_array) refuse_type();
    reject(other_type(
        "; convert the array, or give the type in 'fields' if the kernel takes its bytes"));
  }

  void match_numbers() {
    const bool is_raw = is_bytes(given_) && !(arg_.is_array && is_like_a_vector(wanted_));
    if (!is_raw && has_one_type()) {
      const bool is_generated_input =
          arg_.has_buffer() && arg_.buffer.is_read() && given_.file().path.empty();
      match_type(is_floating(wanted_.members[0].type) && (arg_.is_array || is_generated_input));
    }
    if (arg_.kind == ArgKind::kLocal) return;
    if (!is_raw && !has_one_type()) match_numbers_in_struct();
    for (const DataFile& file : {given_.file(), arg_.buffer.expected}) {
      if (file.record_bytes > 0 && !arg_.has_fields) match_size(file.record_bytes);
    }
    if (is_raw || !is_like_a_vector(wanted_)) match_whole_elements(is_raw);
  }

  void match_numbers_in_struct() const {
    const auto fits_in = [&](const Member& member) {
      return arg_.is_array ? is_same_number(member.type, type_)
                           : element_size(member.type) == element_size(type_);
    };
    if (wanted_.bytes % given_.bytes == 0 && std::ranges::all_of(wanted_.members, fits_in)) return;
    reject("it is a {}, whose elements are not all {}; {}", name_, traits(type_).name,
           arg_.is_array ? "pass an array of records" : "describe them in 'fields'");
  }

  void match_whole_elements(bool is_raw) const {
    const int64_t row = arg_.row_bytes;
    if (!is_raw && row > 0 && row % wanted_.bytes != 0 && wanted_.bytes % row != 0) {
      reject(
          "it is a {}, whose elements take {} bytes, but the array's last axis has {}; pad that "
          "axis to {}",
          name_, wanted_.bytes, row, round_up(row, wanted_.bytes) / given_.bytes);
    }
    // A struct may be the header of an array.
    const bool may_have_tail = !is_raw && !wanted_.has_padding() && !arg_.buffer.is_checked();
    if (may_have_tail || arg_.buffer.bytes % wanted_.bytes == 0) return;
    reject(
        "it is a {}, whose elements take {} bytes, but the buffer has {}; make its count a "
        "multiple of {}",
        name_, wanted_.bytes, arg_.buffer.bytes, wanted_.bytes / given_.bytes);
  }

  // Some drivers take any size for a struct by value, and the kernel then reads what was never set.
  void match_size(int64_t bytes) const {
    if (bytes == wanted_.bytes) return;
    refuse_layout(fmt::format("{} bytes", wanted_.bytes), std::to_string(bytes));
  }

  void match_struct(int64_t bytes) const {
    match_size(bytes);
    if (is_bytes(given_)) return;
    const bool has_none_in_padding = std::ranges::all_of(given_.members, [&](const Member& member) {
      return !member.is_checked || member_at(wanted_, member.offset) != nullptr;
    });
    for (const Member& wanted : wanted_.members) {
      const int64_t size = element_size(wanted.type);
      for (int64_t at = wanted.offset; at < wanted.offset + wanted.bytes(); at += size) {
        const Member* given = member_at(given_, at);
        // Chars may be padding that is spelled out, and a CPU's compiler fills that of a char3.
        if (given == nullptr && size == 1 && has_none_in_padding) continue;
        if (given != nullptr && is_same_number(wanted.type, given->type) &&
            (at - given->offset) % size == 0)
          continue;
        refuse_layout(
            fmt::format("a {} at byte {}", opencl_name(wanted.type), at),
            fmt::format("{} there", given == nullptr ? "padding" : traits(given->type).name));
      }
    }
  }

  std::string kernels_layout() const {
    constexpr size_t kMostShown = 12;
    if (wanted_.members.empty() || arg_.kind == ArgKind::kScalar) return "";
    std::vector<std::string> runs;
    runs.reserve(wanted_.members.size());
    for (const Member& member : wanted_.members) {
      runs.push_back(fmt::format("{}{} at {}", opencl_name(member.type),
                                 member.count > 1 ? fmt::format("[{}]", member.count) : "",
                                 member.offset));
    }
    if (runs.size() > kMostShown) {
      runs.resize(kMostShown);
      runs.emplace_back("...");
    }
    return "; the kernel's has " + join(runs, ", ");
  }

  [[noreturn]] void refuse_layout(const std::string& wanted, const std::string& given) const {
    const std::string layout = kernels_layout();
    reject(
        {.text = fmt::format("it is a {}, which has {}, but what the suite gives has {}{}", name_,
                             wanted, given, layout),
         .advice = layout.empty() ? "" : ". A vector is aligned to its size, so give it a 'width'",
         .cause = layout.empty() ? "wrong_size" : "wrong_layout",
         .facts = {{"declared", name_}, {"wanted", wanted}, {"given", given + layout}}});
  }

  std::string name_;
  bool is_built_in_;
  const ElementLayout& wanted_;
  const KernelArg& arg_;
  ElementLayout given_;
  DataType type_;
  std::optional<Diagnostic> warning_;
};

// The parts of each member that lie on the kernel's.
ElementLayout without_padding(const ElementLayout& given, const ElementLayout& declared) {
  ElementLayout kept{.bytes = given.bytes};
  for (const Member& member : given.members) {
    const int64_t size = element_size(member.type);
    bool goes_on = false;
    for (int64_t at = member.offset; at < member.offset + member.bytes(); at += size) {
      const bool is_used = member_at(declared, at) != nullptr;
      if (is_used && !goes_on) {
        Member& part = kept.members.emplace_back(member);
        part.offset = at;
        part.count = 0;
      }
      if (is_used) ++kept.members.back().count;
      goes_on = is_used;
    }
  }
  return kept;
}

}  // namespace

std::optional<Diagnostic> match_elements(const ArgDeclaration& declared, const KernelArg& arg) {
  const bool has_elements =
      arg.kind != ArgKind::kNull && arg.kind != ArgKind::kSampler && arg.kind != ArgKind::kImage;
  if (!has_elements || declared.layout.bytes == 0) return std::nullopt;
  return ElementMatcher(declared, arg).match();
}

ElementLayout members_to_compare(const ElementLayout& declared, const KernelArg& arg) {
  ElementLayout given = arg.buffer.element;
  const bool is_raw = is_bytes(given) && !arg.has_fields;
  // A share of a byte's value says nothing of the numbers that the bytes make up.
  if (is_raw && declared.bytes > 1 && declared.members.empty()) given.members[0].tolerance = 0;
  if (declared.members.empty() || arg.buffer.bytes % declared.bytes != 0) return given;
  if (arg.has_fields)
    return given.bytes == declared.bytes ? without_padding(given, declared) : given;
  if (is_one_run(declared) && !(is_raw && declared.has_floats())) return given;
  ElementLayout adopted = declared;
  const Member& number = given.members.front();
  for (Member& member : adopted.members) {
    member.init = number.init;
    if (is_same_number(member.type, number.type) && !is_raw) {
      member.type = number.type;
    } else if (!is_floating(member.type)) {
      member.tolerance = 0;
    }
  }
  return adopted;
}

}  // namespace lwstune::internal::inline workloads
