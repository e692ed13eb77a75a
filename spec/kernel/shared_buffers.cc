#include "spec/kernel/shared_buffers.h"

#include "base/error.h"
#include "spec/values/data_type.h"

namespace lwstune::internal::inline spec {
namespace {

bool holds_the_same(const KernelBuffer& a, const KernelBuffer& b) {
  return a.element.has_numbers_of(b.element) && a.bytes == b.bytes &&
         a.element.starts_as(b.element);
}

// A file fills only a buffer of its own type and length; a range or a constant, any of that type.
bool can_take_init_of(const KernelBuffer& buffer, const KernelBuffer& first) {
  return buffer.element.has_numbers_of(first.element) &&
         (buffer.bytes == first.bytes || first.element.file().path.empty());
}

void inherit_init(KernelArg& arg, const KernelArg& first) {
  if (arg.has_own_init || !first.has_own_init || arg.buffer.role == KernelBuffer::Role::kScratch)
    return;
  if (can_take_init_of(arg.buffer, first.buffer)) {
    std::vector<Member>& members = arg.buffer.element.members;
    for (size_t i = 0; i < members.size(); ++i)
      members[i].init = first.buffer.element.members[i].init;
  } else if (!first.buffer.element.all_start_as(arg.buffer.element.members.front().init)) {
    reject("it needs an 'init', since the first variant's is for another type or length");
  }
}

void require_comparable(const KernelBuffer& output, const KernelArg* first) {
  if (first == nullptr) reject("the first variant has no such output to compare it with");
  const KernelBuffer& other = first->buffer;
  const auto require_same = [](bool is_same, const char* what) {
    if (!is_same) reject("its {} must be that of the first variant's output", what);
  };
  require_same(output.check == other.check, "'check'");
  require_same(output.element.has_numbers_of(other.element), "'type'");
  require_same(output.element.starts_as(other.element), "'init'");
  require_same(output.expected.path.empty() || output.expected == other.expected, "'expected'");
  require_same(!output.tolerance || output.tolerance == other.tolerance, "'tolerance'");
  const bool may_differ =
      output.check == Comparison::kSum &&
      (output.is_poisoned() || output.element.all_start_as({Contents::Kind::kConstant}));
  require_same(output.bytes == other.bytes || may_differ, "number of elements");
}

void share_with_first(KernelVariant& variant, KernelDescription& description) {
  const std::vector<KernelArg>& firsts = description.variants.front().args;
  const std::vector<const KernelArg*> paired = counterparts(variant.args, firsts);
  for (size_t i = 0; i < variant.args.size(); ++i) {
    KernelArg& arg = variant.args[i];
    const KernelArg* first = paired[i];
    if (!arg.has_buffer()) continue;
    in_path(path_to_argument(fmt::format("argument {}", i)), [&] {
      if (first != nullptr) inherit_init(arg, *first);
      // Or the variants would not be timed alike.
      if (first != nullptr && arg.buffer.is_cold && !first->buffer.is_cold)
        reject("it is 'cold', and the first variant's is not");
      if (first != nullptr) arg.buffer.is_cold = first->buffer.is_cold;
      if (arg.buffer.is_checked()) require_comparable(arg.buffer, first);
    });
    if (first != nullptr &&
        (arg.buffer.is_checked() || holds_the_same(arg.buffer, first->buffer))) {
      arg.slot = first->slot;
      continue;
    }
    arg.slot = description.buffers.size();
    // An input of another type then holds the same random numbers, rounded.
    arg.buffer.seed = first != nullptr ? first->buffer.seed : firsts.size() + i;
    description.buffers.push_back(arg.buffer);
  }
  for (size_t i = 0; i < firsts.size(); ++i) {
    if (firsts[i].buffer.is_checked() && std::ranges::count(paired, &firsts[i]) == 0)
      reject_field("args", "it lacks an output like the first variant's argument {}", i);
  }
}

}  // namespace

std::vector<const KernelArg*> counterparts(const std::vector<KernelArg>& args,
                                           const std::vector<KernelArg>& firsts) {
  std::vector<const KernelArg*> found(args.size());
  for (const bool by_name : {true, false}) {
    for (size_t i = 0; i < args.size(); ++i) {
      const KernelArg& arg = args[i];
      if (!arg.has_buffer() || found[i] != nullptr || (by_name && arg.name.empty())) continue;
      const auto first = std::ranges::find_if(firsts, [&](const KernelArg& other) {
        return other.has_buffer() && other.buffer.role == arg.buffer.role &&
               other.buffer.is_checked() == arg.buffer.is_checked() &&
               (!by_name || other.name == arg.name) && std::ranges::count(found, &other) == 0;
      });
      if (first != firsts.end()) found[i] = &*first;
    }
  }
  return found;
}

void share_buffers(KernelDescription& description) {
  KernelVariant& first = description.variants.front();
  for (size_t i = 0; i < first.args.size(); ++i) {
    KernelArg& arg = first.args[i];
    if (!arg.has_buffer()) continue;
    arg.slot = description.buffers.size();
    arg.buffer.seed = i;
    description.buffers.push_back(arg.buffer);
  }
  first.within([&] {
    if (std::ranges::none_of(description.buffers, [](const KernelBuffer& buffer) {
          return buffer.is_written() && buffer.role != KernelBuffer::Role::kScratch;
        }))
      reject({.text = "no buffer is out or inout, so there is no output to check",
              .path = {field_step("args")},
              .advice = first.is_function() ? "; if it returns one, give 'returns'" : "",
              .cause = "no_output"});
  });
  const auto share = [&](KernelVariant& other) {
    other.within([&] { share_with_first(other, description); });
  };
  std::for_each(description.variants.begin() + 1, description.variants.end(), share);
  if (description.reference) share(*description.reference);
}

}  // namespace lwstune::internal::inline spec
