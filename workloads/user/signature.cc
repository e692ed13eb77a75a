#include "workloads/user/signature.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/kernel_identity.h"
#include "workloads/user/description/elements.h"

namespace lwstune::internal {
namespace {

struct Declared {
  std::string name;
  std::string type;
  cl_kernel_arg_address_qualifier space = 0;  // 0 where the driver does not say
  cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;

  bool is_image() const { return access != CL_KERNEL_ARG_ACCESS_NONE; }
};

Declared declaration(cl_kernel kernel, cl_uint index) {
  Declared declared{fmt::format("argument {}", index)};
  const auto query = cl().GetKernelArgInfo;
  const cl_int code = query(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof declared.space,
                            &declared.space, nullptr);
  if (code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) return {declared.name};
  check_cl(code, "clGetKernelArgInfo");
  declared.type =
      cl_query<std::string>("clGetKernelArgInfo", query, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  declared.access = cl_query<cl_kernel_arg_access_qualifier>("clGetKernelArgInfo", query, kernel,
                                                             index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  declared.name += fmt::format(" ({})", cl_query<std::string>("clGetKernelArgInfo", query, kernel,
                                                              index, CL_KERNEL_ARG_NAME));
  return declared;
}

void check_image(const Declared& declared, const KernelArg& arg, bool is_only_stage) {
  if (arg.kind != KernelArg::Kind::kImage)
    reject("it is an {}, so it needs 'image', 'type', its extents and a role", declared.type);
  // Any other name is a typedef's.
  const bool is_plain =
      declared.type.find("image") != std::string::npos && declared.type.ends_with("_t");
  if (is_plain && !declared.type.ends_with(arg.image.kind->type_name))
    reject("it is an {}, but the suite gives an {}", declared.type, arg.image.kind->type_name);
  const bool is_read_only = declared.access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  if (!is_read_only && !arg.buffer.is_written())
    reject("the kernel may write to this image, so its role cannot be in");
  if (is_read_only && is_only_stage && arg.buffer.is_written())
    reject("the image is read_only, so its role must be in");
}

void check_kind(const Declared& declared, const KernelArg& arg, bool is_base_type) {
  using Kind = KernelArg::Kind;
  const auto require_kind = [&](std::initializer_list<Kind> kinds, const char* needs) {
    if (std::ranges::count(kinds, arg.kind) > 0) return;
    reject("it is a {}{}, so it needs {}",
           declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "__local " : "", declared.type, needs);
  };
  if (declared.type.ends_with("sampler_t")) return require_kind({Kind::kSampler}, "a 'sampler'");
  if (declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    return require_kind({Kind::kLocal}, "a count and the role local");
  if (declared.space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    return require_kind({Kind::kBuffer, Kind::kNull},
                        "a count and the role in, out, inout or scratch, or else the role null");
  }
  if (is_base_type) return require_kind({Kind::kScalar, Kind::kStruct}, "a value");
  require_kind({Kind::kScalar, Kind::kStruct, Kind::kSampler}, "a value, or a struct's 'fields'");
}

struct BaseType {
  const char* name;
  DataType dtype;
  const char* condition;  // under which the compiler has it
};
constexpr std::array<BaseType, 7> kBaseTypes{
    {{"char", DataType::kS8, "1"},
     {"short", DataType::kS16, "1"},
     {"int", DataType::kS32, "1"},
     {"long", DataType::kS64, "!defined(__EMBEDDED_PROFILE__) || defined(cles_khr_int64)"},
     {"half", DataType::kF16, "defined(cl_khr_fp16)"},
     {"float", DataType::kF32, "1"},
     {"double", DataType::kF64, "defined(cl_khr_fp64)"}}};

std::string without_star(const std::string& type) {
  return std::string(trimmed(std::string_view(type).substr(0, type.find('*'))));
}

// Null for a typedef or a struct.
const BaseType* base_of(const std::string& type) {
  std::string base = without_star(type);
  base.erase(base.find_last_not_of("0123456789") + 1);
  const std::string width = without_star(type).substr(base.size());
  if (std::ranges::count(std::array<std::string_view, 6>{"", "2", "3", "4", "8", "16"}, width) == 0)
    return nullptr;
  if (base.starts_with("unsigned ")) base.erase(0, 9);
  if (base.starts_with('u')) base.erase(0, 1);
  const auto* found = std::ranges::find(kBaseTypes, base, &BaseType::name);
  return found == kBaseTypes.end() ? nullptr : found;
}

// A buffer of bytes can hold anything.
bool suits(const BaseType& base, const KernelArg& arg) {
  if (arg.kind == KernelArg::Kind::kStruct || arg.kind == KernelArg::Kind::kNull) return true;
  const bool scalar = arg.kind == KernelArg::Kind::kScalar;
  const int wanted = traits(base.dtype).size;
  const int given = traits(arg.type).size;
  if (!scalar && wanted == 1) return true;
  // Without cl_khr_fp16, kernels hold 16-bit floats as shorts. Integers are often read packed.
  const bool as_bits =
      !is_floating(base.dtype) && (wanted == 2 ? given == 2 : !scalar && !is_floating(arg.type));
  return as_bits || (wanted == given && is_floating(base.dtype) == is_floating(arg.type));
}

// Whether the kernel would certainly take the argument's bits for other numbers than were meant.
bool is_misread(const BaseType& base, const KernelArg& arg) {
  if (arg.kind == KernelArg::Kind::kScalar) {
    return std::ranges::any_of(arg.value.elements, [](const ByValue::Element& value) {
      return value.expression || value.number != 0;
    });
  }
  return is_floating(base.dtype) && !is_floating(arg.type) && traits(arg.type).size > 1 &&
         arg.has_buffer() && arg.buffer.is_read() && arg.buffer.init.kind != Contents::Kind::kFile;
}

// NumPy's usual integers, for a kernel that would read each as two.
bool is_read_in_halves(const Declared& declared, const KernelArg& arg) {
  const std::string type = without_star(declared.type);
  return (type == "int" || type == "uint") && arg.type == DataType::kS64 &&
         arg.kind == KernelArg::Kind::kBuffer &&
         !(arg.buffer.init.file.path + arg.buffer.expected.path).empty();
}

// A kernel whose required local size is 2 more than the type's place in kBaseTypes, or 1.
std::string probe_for(const Declared& declared, const std::string& kernel_name) {
  const bool is_pointer = declared.space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
  const std::string type = is_pointer && declared.type.find('*') == std::string::npos
                               ? fmt::format("__typeof__(*({})0)", declared.type)
                               : without_star(declared.type);
  std::string text = "\n__kernel __attribute__((reqd_work_group_size(1\n";
  for (size_t i = 0; i < kBaseTypes.size(); ++i) {
    const BaseType& base = kBaseTypes[i];
    std::vector<std::string> tests;
    for (const char* width : {"", "2", "3", "4", "8", "16"}) {
      for (const char* sign : {"", "u"}) {
        if (*sign == 0 || !is_floating(base.dtype))
          tests.push_back(fmt::format("__builtin_types_compatible_p({}, {}{}{})", type, sign,
                                      base.name, width));
      }
    }
    text +=
        fmt::format("#if {}\n+ {} * ({})\n#endif\n", base.condition, i + 1, join(tests, " || "));
  }
  return text + fmt::format(", 1, 1))) void {}(__global int* lwstune_unused) {{}}\n", kernel_name);
}

// A kernel whose required local size holds the type's size. A group's limit leaves room for this
// much of it.
constexpr int64_t kProbedSizes = 1024;
std::string size_probe_for(const Declared& declared, const std::string& kernel_name) {
  return fmt::format(
      "\n__kernel __attribute__((reqd_work_group_size(sizeof({0}) % 32 + 1, sizeof({0}) / 32 % 32 "
      "+ "
      "1, 1))) void {1}_size(__global int* lwstune_unused) {{}}\n",
      declared.type, kernel_name);
}

class TypeProbes {
 public:
  TypeProbes(ClRunner& runner, ProgramSource program)
      : runner_(runner), probes_(std::move(program)) {
    for (const char* extension : {"cl_khr_fp16", "cl_khr_fp64"}) {
      probes_.text +=
          fmt::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n", extension);
    }
  }

  void add(cl_uint index, const Declared& declared) {
    probes_.text += probe_for(declared, name_of(index));
    if (declared.space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
      probes_.text += size_probe_for(declared, name_of(index));
  }

  bool can_ask(cl_uint index) const { return runner_.build({probes_, name_of(index)}).ok(); }

  // Null for a struct.
  const BaseType* base_type(cl_uint index) const {
    const size_t answer = ask(name_of(index))[0];
    return answer < 2 ? nullptr : &kBaseTypes.at(answer - 2);
  }

  // Some drivers take any size for a struct, and the kernel then reads what was never set.
  void check_size(cl_uint index, const std::string& which, int64_t given) const {
    const auto [low, high, unused] = ask(name_of(index) + "_size");
    const auto size = static_cast<int64_t>(low - 1 + 32 * (high - 1));
    if (low == 0 || size == given % kProbedSizes) return;
    reject("{} has {} bytes, but what the suite gives has {}", which,
           size + given / kProbedSizes * kProbedSizes, given);
  }

 private:
  static std::string name_of(cl_uint index) { return fmt::format("lwstune_type_{}", index); }

  LocalSize ask(const std::string& name) const {
    const Owned<cl_kernel> probe = runner_.programs().create_kernel(probes_, name);
    return kernel_limits(probe.get(), runner_.device()).required.value_or(LocalSize{});
  }

  ClRunner& runner_;
  ProgramSource probes_;
};

bool needs_probe(const Declared& declared, const KernelArg& arg) {
  using Kind = KernelArg::Kind;
  if (base_of(declared.type) != nullptr || arg.kind == Kind::kImage || arg.kind == Kind::kSampler ||
      arg.kind == Kind::kNull)
    return false;
  const std::string type = without_star(declared.type);
  const bool is_tagged =
      declared.space == CL_KERNEL_ARG_ADDRESS_PRIVATE && type.starts_with("struct ");
  return is_identifier(is_tagged ? type.substr(type.find(' ') + 1) : type);
}

}  // namespace

std::vector<std::string> check_signature(cl_kernel kernel, const KernelVariant& variant,
                                         size_t stage) {
  const std::string& kernel_name = variant.stages[stage].kernel;
  const std::vector<size_t>& places = variant.stages[stage].args;
  const auto count =
      cl_query<cl_uint>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  std::vector<std::string> names;
  for (cl_uint i = 0; i < count; ++i) {
    const Declared declared = declaration(kernel, i);
    in_context(fmt::format("field 'args': {} of {}", declared.name, kernel_name), [&] {
      if (i >= places.size()) reject("it is missing; the kernel takes {} arguments", count);
      const KernelArg& arg = variant.args[places[i]];
      if (declared.space == 0) return;
      if (declared.is_image()) {
        return check_image(
            declared, arg,
            variant.stages.size() == 1 && std::ranges::count(places, places[i]) == 1);
      }
      const BaseType* base = base_of(declared.type);
      check_kind(declared, arg, base != nullptr);
      if (base != nullptr && !suits(*base, arg))
        reject("it is a {}, but the suite says {}", declared.type, traits(arg.type).name);
    });
    names.push_back(declared.name);
  }
  if (places.size() > count) {
    reject("field 'args': argument {} is one too many; {} takes {}", count, kernel_name, count);
  }
  return names;
}

std::vector<std::string> check_typedefs(ClRunner& runner, const KernelSource& source,
                                        const KernelVariant& variant, size_t stage) {
  const Owned<cl_kernel> kernel = runner.programs().create_kernel(source.program, source.name);
  const std::vector<size_t>& places = variant.stages[stage].args;
  TypeProbes probes(runner, source.program);
  std::map<cl_uint, Declared> renamed;
  std::vector<std::string> warnings;
  for (cl_uint i = 0; i < places.size(); ++i) {
    const Declared declared = declaration(kernel.get(), i);
    if (declared.space == 0)
      return {
          "the driver does not describe the kernel's arguments, so their types are not checked"};
    if (is_read_in_halves(declared, variant.args[places[i]])) {
      warnings.push_back(fmt::format("field 'args': {} of {}: it is a {}, but the suite says s64",
                                     declared.name, source.name, declared.type));
    }
    if (!needs_probe(declared, variant.args[places[i]])) continue;
    renamed.emplace(i, declared);
    probes.add(i, declared);
  }
  const bool can_ask = !renamed.empty() && probes.can_ask(renamed.begin()->first);
  for (const auto& [i, declared] : renamed) {
    const KernelArg& arg = variant.args[places[i]];
    const std::string which = fmt::format("field 'args': {} of {}", declared.name, source.name);
    if (!can_ask) {
      warnings.push_back(fmt::format(
          "{}: the compiler does not say what {} stands for, so its type is not checked", which,
          without_star(declared.type)));
      continue;
    }
    const BaseType* base = probes.base_type(i);
    // A struct's members are taken on trust.
    if (base == nullptr && declared.space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
      probes.check_size(i, fmt::format("{}: a {}", which, declared.type), arg.value.bytes);
    if (base == nullptr || suits(*base, arg)) continue;
    warnings.push_back(fmt::format("{}: it is a {}, which is made of {}, but the suite says {}",
                                   which, declared.type, base->name, traits(arg.type).name));
    if (is_misread(*base, arg)) reject("{}", warnings.back());
  }
  return warnings;
}

}  // namespace lwstune::internal
