#include "capture/analysis/built_ins.h"

#include <re2/re2.h>

namespace lwstune::internal::inline capture {
namespace {

// The same for a vload and the vstore of its width.
AbstractValue vector_address(const std::string& width, const AbstractValue& offset,
                             const AbstractValue& pointer) {
  return combine("+", pointer, combine("*", offset, {.form = form_of(width)}));
}

Ids ids_from(const std::string& name, const std::vector<AbstractValue>& args) {
  if (name == "get_global_linear_id") return {.whole = 0b111};
  for (unsigned axis = 0; name == "get_global_id" && args.size() == 1 && axis < 3; ++axis) {
    if (args[0].form == form_of(std::to_string(axis)))
      return {.whole = 1U << axis, .unscaled = 1U << axis};
  }
  const bool is_conversion = name.starts_with("convert_") || name.starts_with("as_");
  return is_conversion && args.size() == 1 ? args[0].ids : Ids();
}

}  // namespace

AbstractValue call_built_in(const std::string& name, const std::vector<AbstractValue>& args,
                            WorkItem& item) {
  static const RE2 kVector(R"(v(?:load|store)(a?(?:_half)?\d*)(?:_rt.)?)");
  if (std::string width; RE2::FullMatch(name, kVector, &width) && args.size() >= 2) {
    const AbstractValue address = vector_address(width, args.end()[-2], args.back());
    if (name.starts_with("vload")) return item.load(address);
    item.store(address, args[0]);
    return {};
  }
  if (name.starts_with("read_image") && args.size() >= 2)
    return item.load(combine("+", args[0], args.back()));
  if (name.starts_with("write_image") && args.size() >= 3) {
    item.store(combine("+", args[0], args[1]), args.back());
    return {};
  }
  if (name == "mul24" && args.size() == 2) return combine("*", args[0], args[1]);
  if (name == "mad24" && args.size() == 3)
    return combine("+", combine("*", args[0], args[1]), args[2]);

  AbstractValue result{.form = form_of(name)};
  for (const AbstractValue& arg : args) result = combine(name, result, arg);
  result.sources = result.sources.without_pointers();
  result.ids = ids_from(name, args);
  if (name.starts_with("get_image_") || name == "prefetch") return result;
  // These give back the pointer that they were given.
  if (name.starts_with("to_") && args.size() == 1) return args[0];
  for (const AbstractValue& arg : args) {
    if (!arg.sources.is_pointer()) continue;
    result.sources.add(item.load(arg).sources.without_pointers());
    item.store(arg, result);
  }
  return result;
}

}  // namespace lwstune::internal::inline capture
