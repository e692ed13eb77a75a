#include "workloads/user/signature.h"

#include "base/error.h"
#include "base/text.h"
#include "kernels/core/data_type.h"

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

// A typedef or a struct is taken on trust, and so is a buffer of bytes.
void check_type(const Declared& declared, const KernelArg& arg) {
  static const std::map<std::string, DataType> kTypes{
      {"char", DataType::kS8},   {"short", DataType::kS16}, {"int", DataType::kS32},
      {"long", DataType::kS64},  {"half", DataType::kF16},  {"float", DataType::kF32},
      {"double", DataType::kF64}};
  std::string base(trimmed(declared.type.substr(0, declared.type.find_first_of("0123456789*"))));
  if (base.starts_with("unsigned ")) base.erase(0, 9);
  if (base.starts_with('u')) base.erase(0, 1);
  const auto known = kTypes.find(base);
  const bool scalar = arg.kind == KernelArg::Kind::kScalar;
  if (known == kTypes.end() || (!scalar && base == "char")) return;
  const TypeTraits& wanted = traits(known->second);
  const TypeTraits& given = traits(arg.type);
  const bool wants_float = wanted.encoding == Encoding::kFloat;
  // Without cl_khr_fp16, kernels hold 16-bit floats as shorts. Integers are often read packed.
  const bool as_bits =
      !wants_float &&
      (wanted.size == 2 ? given.size == 2 : !scalar && given.encoding != Encoding::kFloat);
  if (as_bits || (wanted.size == given.size && wants_float == (given.encoding == Encoding::kFloat)))
    return;
  reject("it is a {}, but the suite says {}", declared.type, given.name);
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
      check_type(declared, args[i]);
    });
    names.push_back(declared.name);
  }
  if (args.size() > count) {
    reject("field 'args': argument {} is one too many; {} takes {}", count, kernel_name, count);
  }
  return names;
}

}  // namespace lwstune::internal
