#include "backends/host/runner/precompiled_headers.h"

#include <fmt/format.h>

#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

// A large header, and then a short one that follows a parameter.
internal::PreprocessedUnit unit_with(int parameter) {
  std::string large;
  for (int i = 0; i < 20000; ++i) large += fmt::format("int v{};\n", i);
  const char* const end_of_header = "# 1 \"f.cc\" 2\n";
  return {fmt::format("{0}{1}int p = {2};\n{1}void f();\n", large, end_of_header, parameter),
          "f.cc"};
}

TEST(PrecompiledHeaders, OneServesAllSettingsThoughTheFirstAgreeOnALaterHeader) {
  int compiled = 0;
  const auto compile = [&](const std::string& /*from*/, const std::string& to) {
    ++compiled;
    return std::ofstream(to).good();
  };
  std::vector<bool> has_header;
  for (const int parameter : {0, 0, 0, 1, 2, 0}) {
    has_header.push_back(
        internal::header_for(unit_with(parameter), "", scratch("builds"), compile).bytes > 0);
  }
  EXPECT_EQ(has_header, (std::vector{false, false, true, true, true, true}));
  EXPECT_EQ(compiled, 1);
}

}  // namespace
}  // namespace lwstune::testing
