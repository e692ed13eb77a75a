#include <gmock/gmock.h>

#include "lwstune/lookup.h"
#include "tests/support/scratch.h"

namespace lwstune::testing {
namespace {

std::string hash_of(const std::string& source, const std::string& options = "") {
  std::string hash;
  internal::require(kernel_source_hash(written("k.cl", source), options, {}, hash));
  return hash;
}

TEST(SourceHash, CoversAHeaderHoweverItsIncludeIsSpelt) {
  for (const char* source :
       {"#include \"h.h\"", "/* settings */ #include \"h.h\"",
        "/* a\n b */ # /**/ include /**/ <h.h> // c", "#include\"h.h\"",
        "#inc\\\r\nlude \\\n \"h.h\"", "int a;\r#include \"h.h\"\r", "%:include \"h.h\"",
        "#import \"h.h\"", "#define H \"h.h\"\n#include H", "#include FROM_OPTIONS",
        "#define S(x) #x\n#define H(x) S(x.h)\n#include H(h)",
        "char* s = \"/*\";\n/**/#include \"h.h\"", "#include \"sub/outer.h\""}) {
    written("sub/outer.h", "/**/ #include \"../h.h\"");
    written("h.h", "#define F 2");
    const std::string before = hash_of(source, "-DFROM_OPTIONS=<h.h>");
    written("h.h", "#define F 3");
    EXPECT_NE(hash_of(source, "-DFROM_OPTIONS=<h.h>"), before) << source;
  }
}

TEST(SourceHash, AHeaderInAngleBracketsIsNotOnlyLookedForBesideItsIncluder) {
  written("sub/outer.h", "#include <h.h>");
  written("sub/h.h", "");
  written("h.h", "#define F 2");
  const std::string before = hash_of("#include \"sub/outer.h\"");
  written("h.h", "#define F 3");
  EXPECT_NE(hash_of("#include \"sub/outer.h\""), before);
}

TEST(SourceHash, CoversAHeaderWhoseNameIsPutTogether) {
  const std::string source =
      "#define COMMON \"h.h\"\n#include COMMON\n#define Q(x) #x\n#define S(x) Q(x)\n#include "
      "S(impl/NAME.h)";
  written("h.h", "");
  written("impl/fast.h", "1");
  const std::string before = hash_of(source, "-DNAME=fast");
  written("impl/fast.h", "2");
  EXPECT_NE(hash_of(source, "-DNAME=fast"), before);
}

TEST(SourceHash, LeavesOutOtherFiles) {
  written("h.h", "");
  for (const char* source :
       {"#include \"h.h\"\n// #include \"other.h\"", "#define H \"h.h\"\n#include H"}) {
    written("other.h", "1");
    const std::string before = hash_of(source);
    written("other.h", "2");
    EXPECT_EQ(hash_of(source), before) << source;
  }
}

}  // namespace
}  // namespace lwstune::testing
