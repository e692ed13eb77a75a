#include "capture/analysis/rounding.h"

#include <re2/re2.h>

#include "base/text.h"

namespace lwstune::internal::inline capture {

std::string loose_rounding_in(const std::vector<std::string>& options, const LiveCode& code,
                              const std::vector<ReachedCode>& reached) {
  static const RE2 kHarmlessOption(
      R"(-[DUIW].*|-w|-g|-O[0-3s]|-cl-(std=.*|kernel-arg-info|opt-disable|strict-aliasing|)"
      R"(single-precision-constant|fp32-correctly-rounded-divide-sqrt|uniform-work-group-size|)"
      R"(no-subgroup-ifp|nv-verbose|nv-maxrregcount=\d+|intel-greater-than-4GB-buffer-required))");
  static const RE2 kHarmlessPragma(
      R"((once|unroll|nounroll|message|region|endregion|pack|OPENCL EXTENSION|)"
      R"((OPENCL|STDC) FP_CONTRACT|(GCC|clang) (diagnostic|unroll))( .*)?|)"
      R"(clang loop unroll\w* \( \w+ \))");
  static const RE2 kLooseFunction(
      R"(mad|fast_(length|distance|normalize)|(native|half)_)"
      R"((cos|divide|exp|exp2|exp10|log|log2|log10|powr|recip|rsqrt|sin|sqrt|tan))");
  constexpr const char* kConsequence = " may change its rounding";
  for (const std::string& option : options) {
    if (!RE2::FullMatch(option, kHarmlessOption)) return "its option " + option + kConsequence;
  }
  for (const Tokens& pragma : code.pragmas) {
    if (const std::string text = join(pragma, " "); !RE2::FullMatch(text, kHarmlessPragma))
      return "its #pragma " + text + kConsequence;
  }
  for (const ReachedCode& part : reached) {
    for (size_t i = 0; i + 1 < part.tokens.size(); ++i) {
      const bool is_called = part.tokens[i + 1] == "(" || part.tokens[i + 1] == ")";
      if (is_called && RE2::FullMatch(part.tokens[i], kLooseFunction))
        return use_of(part.tokens[i], part) + ", which" + kConsequence;
    }
  }
  return "";
}

}  // namespace lwstune::internal::inline capture
