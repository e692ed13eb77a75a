#include "workloads/kernel/signature.h"

#include "base/error.h"
#include "workloads/kernel/element_match.h"
#include "workloads/kernel/image_calls.h"

namespace lwstune::internal::inline workloads {
namespace {

void check_image(const ArgDeclaration& declared, const KernelArg& arg, bool is_only_stage) {
  if (arg.kind != KernelArg::Kind::kImage)
    reject("it is an {}, so it needs 'image', 'type', its extents and a role", declared.type);
  // Any other name is a typedef's.
  const bool is_plain =
      declared.type.find("image") != std::string::npos && declared.type.ends_with("_t");
  if (is_plain && !declared.type.ends_with(arg.image.kind->type_name)) {
    const std::string given(arg.image.kind->type_name);
    reject({.text = fmt::format("it is an {}, but the suite gives an {}", declared.type, given),
            .cause = "wrong_image",
            .facts = {{"declared", declared.type}, {"given", given}}});
  }
  const bool is_read_only = declared.access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  if (!is_read_only && !arg.buffer.is_written())
    reject("the kernel may write to this image, so its role cannot be in");
  if (is_read_only && is_only_stage && arg.buffer.is_written())
    reject("the image is read_only, so its role must be in");
}

void check_kind(const ArgDeclaration& declared, const KernelArg& arg) {
  using Kind = KernelArg::Kind;
  const auto require_kind = [&](std::initializer_list<Kind> kinds, const char* cause,
                                const std::string& needs) {
    if (std::ranges::count(kinds, arg.kind) > 0) return;
    const char* space = declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "__local " : "";
    reject({.text = fmt::format("it is a {}{}", space, declared.type),
            .advice = ", so it needs " + needs,
            .cause = cause});
  };
  if (declared.is_sampler()) return require_kind({Kind::kSampler}, "", "a 'sampler'");
  if (declared.space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    return require_kind({Kind::kLocal}, "needs_local", "a count and the role local");
  if (declared.space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    return require_kind({Kind::kBuffer, Kind::kNull}, "needs_buffer",
                        "a count and the role in, out, inout or scratch, or else the role null");
  }
  if (declared.is_built_in)
    return require_kind({Kind::kScalar, Kind::kStruct}, "needs_scalar", "a value");
  require_kind({Kind::kScalar, Kind::kStruct, Kind::kSampler}, "needs_struct",
               "a value, or a struct's 'fields'");
}

}  // namespace

std::vector<Diagnostic> check_signature(const std::vector<ArgDeclaration>& declared,
                                        const KernelVariant& variant, size_t stage) {
  const std::string& kernel = variant.stages[stage].kernel;
  const std::vector<size_t>& places = variant.stages[stage].args;
  const size_t count = declared.size();
  std::vector<Diagnostic> warnings;
  for (size_t i = 0; i < count; ++i) {
    const std::vector<PathStep> which = path_to_argument(declared[i].label + " of " + kernel);
    in_path(which, [&] {
      if (i >= places.size()) reject("it is missing; the kernel takes {} arguments", count);
      const KernelArg& arg = variant.args[places[i]];
      if (declared[i].space == 0) return;
      if (declared[i].is_image()) {
        check_image(declared[i], arg,
                    variant.stages.size() == 1 && std::ranges::count(places, places[i]) == 1);
        return check_image_calls(variant, kernel, declared[i], arg.image);
      }
      check_kind(declared[i], arg);
      // A captured launch has the very bytes that its program gave.
      if (variant.is_captured) return;
      if (const std::optional<Diagnostic> warning = match_elements(declared[i], arg))
        warnings.push_back(warning->within(which));
    });
  }
  if (places.size() > count)
    reject({.text = fmt::format("argument {} is one too many; {} takes {}", count, kernel, count),
            .path = {field_step("args")},
            .cause = "extra_argument"});
  return warnings;
}

}  // namespace lwstune::internal::inline workloads
