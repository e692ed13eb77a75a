#include "workloads/user/signature.h"

#include "base/error.h"
#include "base/text.h"
#include "runtime/database/kernel_identity.h"
#include "workloads/user/elements.h"

namespace lwstune::internal {
namespace {

struct Declared {
  std::string name;
  std::string type;
  cl_kernel_arg_address_qualifier space = 0;  // 0 where the driver does not say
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
  declared.name += fmt::format(" ({})", cl_query<std::string>("clGetKernelArgInfo", query, kernel,
                                                              index, CL_KERNEL_ARG_NAME));
  return declared;
}

void check_kind(const Declared& declared, const KernelArg& arg) {
  if (declared.type.starts_with("image") || declared.type == "sampler_t") {
    reject("it is of type {}, and a suite can give only buffers, scalars and local memory",
           declared.type);
  }
  const bool local = declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL;
  const bool scalar = declared.space == CL_KERNEL_ARG_ADDRESS_PRIVATE;
  if (local != (arg.kind == KernelArg::Kind::kLocal) ||
      scalar != (arg.kind == KernelArg::Kind::kScalar)) {
    const char* needs =
        local ? "a count and the role local" : "a count and the role in, out or inout";
    reject("it is a {}{}, so it needs {}", local ? "__local " : "", declared.type,
           scalar ? "a value" : needs);
  }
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
    return std::ranges::any_of(arg.values, [](const KernelArg::Value& value) {
      return value.expression || value.number != 0;
    });
  }
  return is_floating(base.dtype) && !is_floating(arg.type) && traits(arg.type).size > 1 &&
         (arg.kind == KernelArg::Kind::kIn || arg.kind == KernelArg::Kind::kInOut) &&
         arg.init.kind != Contents::Kind::kFile;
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

}  // namespace

std::vector<std::string> check_signature(cl_kernel kernel, const std::string& kernel_name,
                                         const std::vector<KernelArg>& args) {
  const auto count =
      cl_query<cl_uint>("clGetKernelInfo", cl().GetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  std::vector<std::string> names;
  for (cl_uint i = 0; i < count; ++i) {
    const Declared declared = declaration(kernel, i);
    in_context(fmt::format("field 'args': {} of {}", declared.name, kernel_name), [&] {
      if (i >= args.size()) reject("it is missing; the kernel takes {} arguments", count);
      if (declared.space == 0) return;
      check_kind(declared, args[i]);
      if (const BaseType* base = base_of(declared.type); base != nullptr && !suits(*base, args[i]))
        reject("it is a {}, but the suite says {}", declared.type, traits(args[i].type).name);
    });
    names.push_back(declared.name);
  }
  if (args.size() > count) {
    reject("field 'args': argument {} is one too many; {} takes {}", count, kernel_name, count);
  }
  return names;
}

std::vector<std::string> check_typedefs(ClRunner& runner, const KernelSource& source,
                                        const std::vector<KernelArg>& args) {
  const Owned<cl_kernel> kernel = runner.programs().create_kernel(source.program, source.name);
  const auto probe_name = [](cl_uint i) { return fmt::format("lwstune_type_{}", i); };
  ProgramSource probes = source.program;
  for (const char* extension : {"cl_khr_fp16", "cl_khr_fp64"})
    probes.text +=
        fmt::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n", extension);
  std::map<cl_uint, Declared> renamed;
  for (cl_uint i = 0; i < args.size(); ++i) {
    const Declared declared = declaration(kernel.get(), i);
    if (declared.space == 0)
      return {
          "the driver does not describe the kernel's arguments, so their types are not checked"};
    if (base_of(declared.type) != nullptr || !is_identifier(without_star(declared.type))) continue;
    renamed.emplace(i, declared);
    probes.text += probe_for(declared, probe_name(i));
  }
  std::vector<std::string> warnings;
  const bool can_ask =
      !renamed.empty() && runner.build({probes, probe_name(renamed.begin()->first)}).ok();
  for (const auto& [i, declared] : renamed) {
    const std::string which = fmt::format("field 'args': {} of {}", declared.name, source.name);
    if (!can_ask) {
      warnings.push_back(fmt::format(
          "{}: the compiler does not say what {} stands for, so its type is not checked", which,
          without_star(declared.type)));
      continue;
    }
    const Owned<cl_kernel> probe = runner.programs().create_kernel(probes, probe_name(i));
    const size_t answer =
        kernel_limits(probe.get(), runner.device()).required.value_or(LocalSize{})[0];
    // A struct is taken on trust.
    if (answer < 2 || suits(kBaseTypes.at(answer - 2), args[i])) continue;
    const BaseType& base = kBaseTypes.at(answer - 2);
    warnings.push_back(fmt::format("{}: it is a {}, which is made of {}, but the suite says {}",
                                   which, declared.type, base.name, traits(args[i].type).name));
    if (is_misread(base, args[i])) reject("{}", warnings.back());
  }
  return warnings;
}

}  // namespace lwstune::internal
