#include "workloads/kernel/arg_declaration.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "spec/source/source_text.h"

namespace lwstune::internal::inline workloads {
namespace {

struct BaseType {
  std::string_view name;
  DataType dtype;
  std::string_view one;  // as it is stored
};
constexpr std::array<BaseType, 7> kBaseTypes{
    {{"double", DataType::kF64, {"\0\0\0\0\0\0\xf0\x3f", 8}},
     {"long", DataType::kS64, {"\1\0\0\0\0\0\0\0", 8}},
     {"float", DataType::kF32, {"\0\0\x80\x3f", 4}},
     {"int", DataType::kS32, {"\1\0\0\0", 4}},
     {"half", DataType::kF16, {"\0\x3c", 2}},
     {"short", DataType::kS16, {"\1\0", 2}},
     {"char", DataType::kS8, "\1"}}};

// Empty for a typedef or a struct.
ElementLayout built_in_layout(std::string type) {
  const size_t digits = type.find_last_not_of("0123456789") + 1;
  const std::string width = type.substr(digits);
  type.erase(digits);
  if (type.starts_with("unsigned ")) type.erase(0, 9);
  if (type.starts_with('u')) type.erase(0, 1);
  const auto* base = std::ranges::find(kBaseTypes, type, &BaseType::name);
  if (base == kBaseTypes.end() ||
      std::ranges::count(std::array<std::string_view, 6>{"", "2", "3", "4", "8", "16"}, width) == 0)
    return {};
  const int64_t count = width.empty() ? 1 : parse_integer(width);
  return {{{base->dtype, 0, count}}, element_size(base->dtype) * (count == 3 ? 4 : count)};
}

ArgDeclaration declaration(cl_kernel kernel, cl_uint index) {
  ArgDeclaration declared{fmt::format("argument {}", index)};
  const auto query = cl().GetKernelArgInfo;
  const cl_int code = query(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof declared.space,
                            &declared.space, nullptr);
  if (code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) return {declared.label};
  check_cl(code, "clGetKernelArgInfo");
  declared.type =
      cl_query<std::string>("clGetKernelArgInfo", query, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  declared.access = cl_query<cl_kernel_arg_access_qualifier>("clGetKernelArgInfo", query, kernel,
                                                             index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  declared.name =
      cl_query<std::string>("clGetKernelArgInfo", query, kernel, index, CL_KERNEL_ARG_NAME);
  declared.label += fmt::format(" ({})", declared.name);
  declared.layout = built_in_layout(declared.type_without_star());
  declared.is_built_in = declared.layout.bytes > 0;
  return declared;
}

// The probe initialises three values of each type from a long list without inner braces. C then
// gives a number to each member in turn, and zeros to the padding. With 1 and with -1, the bytes
// show each member's place and type without its name; with 1 and 2 in turns, where a vector ends.
constexpr std::array<const char*, 3> kInitialisers{"1, 1", "-1, -1", "1, 2"};
constexpr int64_t kProbedMembers = 1024;
constexpr int64_t kProbedBytes = 8 * kProbedMembers;
// For each argument: its size, the byte of lwstune_after_three, and the values.
constexpr int64_t kAnswerBytes = 8 + 3 * kProbedBytes;

std::string probe_text(std::span<ArgDeclaration* const> args, bool with_members) {
  std::string text = R"(
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define LWSTUNE_8(x, y) x, y, x, y, x, y, x, y
#define LWSTUNE_32(x, y) LWSTUNE_8(x, y), LWSTUNE_8(x, y), LWSTUNE_8(x, y), LWSTUNE_8(x, y)
#define LWSTUNE_128(x, y) LWSTUNE_32(x, y), LWSTUNE_32(x, y), LWSTUNE_32(x, y), LWSTUNE_32(x, y)
#define LWSTUNE_512(x, y) LWSTUNE_128(x, y), LWSTUNE_128(x, y), LWSTUNE_128(x, y), LWSTUNE_128(x, y)
#define LWSTUNE_1024(x, y) LWSTUNE_512(x, y), LWSTUNE_512(x, y)
__constant struct { int3 lwstune_three; char lwstune_next; } lwstune_after_three = {(int3)(2), 1};
)";
  std::string body;
  for (size_t i = 0; i < args.size(); ++i) {
    const ArgDeclaration& arg = *args[i];
    const bool hides_pointer =
        arg.space != CL_KERNEL_ARG_ADDRESS_PRIVATE && arg.type.find('*') == std::string::npos;
    // The comma drops the address space.
    const std::string type =
        hides_pointer ? fmt::format("__typeof__((0, *({})0))", arg.type) : arg.type_without_star();
    const int64_t at = static_cast<int64_t>(i) * kAnswerBytes;
    body += fmt::format("*(__global uint*)(lwstune_out + {}) = sizeof({});\n", at, type);
    body += fmt::format(
        "lwstune_out[{}] = ((volatile __constant uchar*)&lwstune_after_three)[12];\n", at + 4);
    for (size_t side = 0; with_members && side < kInitialisers.size(); ++side) {
      const std::string name = fmt::format("lwstune_value_{}_{}", i, side);
      text += fmt::format("__constant struct {{ {} lwstune_whole; }} {} = {{LWSTUNE_1024({})}};\n",
                          type, name, kInitialisers[side]);
      body += fmt::format(
          "for (uint lwstune_at = 0; lwstune_at < sizeof({0}) && lwstune_at < {1}; ++lwstune_at)\n"
          "  lwstune_out[{2} + lwstune_at] = ((volatile __constant uchar*)&{0})[lwstune_at];\n",
          name, kProbedBytes, at + 8 + side * kProbedBytes);
    }
  }
  return text + "__kernel void lwstune_layouts(__global uchar* lwstune_out) {\n" + body + "}\n";
}

// The type whose 1 and -1 these begin with, or null for padding.
const BaseType* type_at(std::string_view ones, std::string_view minus_ones) {
  const auto* found = std::ranges::find_if(kBaseTypes, [&](const BaseType& base) {
    std::string minus_one(base.one.size(), '\xff');
    if (base.one.front() == 0) {
      minus_one = base.one;
      minus_one.back() = static_cast<char>(minus_one.back() | '\x80');
    }
    // A bool is 1 either way.
    return ones.starts_with(base.one) && (minus_ones.starts_with(minus_one) || base.one == "\1");
  });
  return found == kBaseTypes.end() ? nullptr : found;
}

// One member for each scalar or vector, at its place in the values.
std::vector<Member> members_in(std::string_view values, int64_t size) {
  const auto value = [&](int side, int64_t at) {
    return values.substr(side * kProbedBytes, size).substr(at);
  };
  std::vector<Member> members;
  for (int64_t at = 0; at < size;) {
    const BaseType* base = type_at(value(0, at), value(1, at));
    if (base != nullptr) {
      // The first member is 1, and so is every second one after it.
      const bool is_next = value(2, at).starts_with(base->one) == (members.size() % 2 == 0);
      const bool is_bool = value(1, at).front() == 1;
      if (is_next || is_bool || members.empty()) members.push_back({base->dtype, at, 0});
      ++members.back().count;
    }
    at += base == nullptr ? 1 : element_size(base->dtype);
  }
  return members;
}

ElementLayout layout_in(std::string_view answer) {
  uint32_t size = 0;
  std::memcpy(&size, answer.data(), sizeof size);
  ElementLayout layout{.bytes = size};
  if (size > kProbedBytes) return layout;
  const std::vector<Member> members = members_in(answer.substr(8), size);
  // NVIDIA's compiler leaves the fourth lane of a vector of three out of a constant, so what
  // follows lies too early.
  const bool drops_fourth_lane = answer[4] == 1;
  int64_t dropped = 0;
  for (Member member : members) {
    member.offset += dropped;
    if (drops_fourth_lane && member.count == 3) dropped += element_size(member.type);
    Member* last = layout.members.empty() ? nullptr : &layout.members.back();
    if (last != nullptr && last->type == member.type &&
        last->offset + last->bytes() == member.offset) {
      last->count += member.count;
    } else {
      layout.members.push_back(member);
    }
  }
  // The list may have ended before the members did.
  if (std::ssize(members) >= kProbedMembers && layout.has_padding()) layout.members.clear();
  return layout;
}

// False if it does not compile.
bool probe(ClRunner& runner, ProgramSource program, std::span<ArgDeclaration* const> args,
           bool with_members) {
  program.text += probe_text(args, with_members);
  program.options += " -w";
  if (!runner.build({program, "lwstune_layouts"}).ok()) return false;
  const Owned<cl_kernel> kernel = runner.programs().create_kernel(program, "lwstune_layouts");
  const int64_t bytes = std::ssize(args) * kAnswerBytes;
  const std::unique_ptr<DeviceMemory> out = runner.allocate(bytes);
  runner.fill(*out, std::byte{0}, 0, bytes);
  set_argument(kernel.get(), 0, cl_handle_of(*out));
  runner.run(runner.launch([&](cl_event* event) {
    enqueue(runner.queue(), kernel.get(), {.local = LocalSize{1, 1, 1}}, event);
  }));
  std::string answers;
  runner.read(*out, 0, bytes, [&](Bytes piece) {
    answers.append(reinterpret_cast<const char*>(piece.data()), piece.size());
  });
  for (size_t i = 0; i < args.size(); ++i)
    args[i]->layout = layout_in(std::string_view(answers).substr(i * kAnswerBytes));
  return true;
}

}  // namespace

std::string ArgDeclaration::type_without_star() const {
  return std::string(trimmed(std::string_view(type).substr(0, type.find('*'))));
}

bool ArgDeclaration::is_struct_or_typedef() const {
  if (space == 0 || is_built_in || is_image() || is_sampler()) return false;
  const std::string plain = type_without_star();
  const bool is_tagged = plain.starts_with("struct ") || plain.starts_with("union ");
  return plain != "void" && is_identifier(is_tagged ? plain.substr(plain.find(' ') + 1) : plain);
}

std::vector<ArgDeclaration> arg_declarations(cl_kernel kernel) {
  std::vector<ArgDeclaration> args(
      cl_query<cl_uint>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS));
  for (cl_uint i = 0; i < args.size(); ++i) args[i] = declaration(kernel, i);
  return args;
}

void probe_layouts(ClRunner& runner, const ProgramSource& program,
                   std::vector<ArgDeclaration>& args) {
  std::vector<ArgDeclaration*> asked;
  for (ArgDeclaration& arg : args) {
    if (arg.is_struct_or_typedef()) asked.push_back(&arg);
  }
  if (asked.empty() || probe(runner, program, asked, true)) return;
  // One type, such as an atomic, may take no initialiser.
  for (ArgDeclaration*& arg : asked) {
    if (asked.size() == 1 || !probe(runner, program, {&arg, 1}, true))
      probe(runner, program, {&arg, 1}, false);
  }
}

std::string_view opencl_name(DataType type) {
  return std::ranges::find(kBaseTypes, type, &BaseType::dtype)->name;
}

}  // namespace lwstune::internal::inline workloads
