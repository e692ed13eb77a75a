#include "workloads/kernel/image_calls.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "spec/kernel/elements.h"
#include "spec/source/kernel_identity.h"

namespace lwstune::internal {
namespace {

// From the brace after each mention of the name to the one that closes it.
std::string bodies_of(const std::string& kernel, std::string_view code) {
  std::string bodies;
  for (const std::string_view word : words_in(code)) {
    if (word != kernel) continue;
    const size_t start = code.find_first_of("{;", word.data() - code.data());
    if (start == std::string_view::npos || code[start] == ';') continue;
    size_t end = start + 1;
    for (int depth = 1; depth > 0 && end < code.size(); ++end)
      depth += code[end] == '{' ? 1 : code[end] == '}' ? -1 : 0;
    bodies += code.substr(start, end - start);
  }
  return bodies;
}

// The functions that begin with `stem`, and take `image` first if that is given.
std::set<std::string> calls_in(std::string_view code, std::string_view stem,
                               std::string_view image) {
  std::set<std::string> calls;
  const std::vector<std::string_view> words = words_in(code);
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with(stem) &&
        (image.empty() || (i + 1 < words.size() && words[i + 1] == image)))
      calls.emplace(words[i]);
  }
  return calls;
}

}  // namespace

void check_image_calls(const KernelProgram& program, const std::string& kernel,
                       const ArgDeclaration& image, const ImageFormat& format) {
  std::string code;
  for (const std::string& file : program.files)
    code += without_comments(read_kernel_source(file)) + "\n";
  const bool holds_floats = format.is_normalised || is_floating(format.stored_type);
  const std::string right = holds_floats ? "f" : fits(-1, format.stored_type) ? "i" : "ui";
  for (const std::string stem : {"read_image", "write_image"}) {
    const bool is_read = stem == "read_image";
    if (image.access ==
        (is_read ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY : CL_KERNEL_ARG_ACCESS_READ_ONLY))
      continue;
    std::set<std::string> calls = calls_in(bodies_of(kernel, code), stem, image.name);
    if (calls.empty() && image.access != CL_KERNEL_ARG_ACCESS_READ_WRITE)
      calls = calls_in(code + program.options, stem, "");
    // Any other name is the source's own, or is put together by a macro.
    const auto is_wrong = [&](const std::string& call) {
      const std::string kind = call == stem + "h" ? "f" : call.substr(stem.size());
      return kind != right && (kind == "f" || kind == "i" || kind == "ui");
    };
    if (calls.empty() || !std::ranges::all_of(calls, is_wrong)) continue;
    reject(
        "the source takes it with {}, which is undefined for the format {}; call {}{}, or give "
        "the image a type such as {}",
        *calls.begin(), format.name, stem, right,
        calls.begin()->ends_with("ui")  ? "u8"
        : calls.begin()->ends_with("i") ? "s8"
                                        : "unorm8");
  }
}

}  // namespace lwstune::internal
