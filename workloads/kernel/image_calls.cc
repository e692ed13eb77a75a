#include "workloads/kernel/image_calls.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "spec/kernel/elements.h"
#include "spec/kernel/variant_source.h"
#include "spec/source/argument_flow.h"

namespace lwstune::internal::inline workloads {
namespace {

// Empty unless all the reads, or all the writes, are wrong.
std::string wrong_call_among(std::set<std::string> calls, const std::string& right) {
  std::erase_if(calls, [](const std::string& call) { return call.starts_with("get_image_"); });
  std::string found;
  for (const std::string stem : {"write_image", "read_image"}) {
    std::string wrong;
    bool has_right = false;
    for (const std::string kind : {"ui", "i", "h", "f"}) {
      if (calls.erase(stem + kind) == 0) continue;
      has_right = has_right || (kind == "h" ? "f" : kind) == right;
      wrong = stem + kind;
    }
    if (!wrong.empty() && !has_right) found = wrong;
  }
  // Any other call may be the right one under another name.
  return calls.empty() ? found : "";
}

}  // namespace

void check_image_calls(const KernelVariant& variant, const std::string& kernel,
                       const ArgDeclaration& image, const ImageFormat& format) {
  const bool holds_floats = format.is_normalised || is_floating(format.stored_type);
  const std::string right = holds_floats ? "f" : fits(-1, format.stored_type) ? "i" : "ui";
  std::string wrong;
  bool is_certain = false;
  // Source that cannot be followed is not refused.
  std::ignore = to_status([&] {
    is_certain =
        all_readings(source_set_of(variant), Excess::kReadEveryArm, [&](const LiveCode& code) {
          wrong = wrong_call_among(calls_reached(outline_of(code), kernel, image.name), right);
          return !wrong.empty();
        });
  });
  if (!is_certain) return;
  reject(
      "the source takes it with {}, which is undefined for the format {}; call {}_image{}, or give "
      "the image a type such as {}",
      wrong, format.name, wrong.substr(0, wrong.find('_')), right,
      wrong.ends_with("ui")  ? "u8"
      : wrong.ends_with("i") ? "s8"
                             : "unorm8");
}

}  // namespace lwstune::internal::inline workloads
