#include "spec/kernel/unions.h"

#include <gtest/gtest.h>

#include "tests/support/scratch.h"

namespace lwstune::internal {
namespace {

constexpr const char* kUnion = "typedef union { int i; float f; } U;\n";

// The parameter T takes one of `types`.
bool may_hold(const std::string& source, const std::string& type,
              const std::vector<std::string>& types = {"int", "float"}) {
  KernelVariant variant;
  variant.program.files = variant.program.paths = {lwstune::testing::written("k.cl", source)};
  variant.params.push_back({"T", {0, 1}, {{0, types[0]}, {1, types[1]}}, true});
  return may_contain_union(variant, type);
}

TEST(Unions, ElsewhereInTheSourceDoNotCount) {
  for (const char* source : {
           "typedef struct { int a; float4 b[2]; } S;",
           "struct in { int a; }; typedef struct { struct in b; } S;",
           "typedef struct s S; struct __attribute__((packed)) s { global S* next; };",
           "#define REAL float\ntypedef struct { REAL a; T b; } S;",
           "typedef struct {\n#if 0\nU u;\n#endif\nint a; /* union */ } S;",
           "typedef struct { int a; } S; void f() { union { int i; } bits; }",
       }) {
    EXPECT_FALSE(may_hold(kUnion + std::string(source), "S")) << source;
  }
  EXPECT_FALSE(may_hold(kUnion + std::string("struct s { int a; };"), "struct s"));
}

TEST(Unions, AreFoundThroughTypedefsMembersAndMacros) {
  for (const char* source : {
           "typedef U S;",
           "typedef struct { int a; union { int b; char c; }; } S;",
           "typedef U V; struct in { V v[2]; }; typedef struct { struct in b; } S;",
           "typedef struct s S; struct s { U u; };",
           "#define MEMBERS int a; U u;\ntypedef struct { MEMBERS } S;",
           "#define MAKE(n) typedef union { int i; } n\nMAKE(W); typedef struct { W w; } S;",
           "#ifdef cl_khr_fp64\n#define M U\n#else\n#define M int\n#endif\ntypedef struct{M m;}S;",
       }) {
    EXPECT_TRUE(may_hold(kUnion + std::string(source), "S")) << source;
  }
  EXPECT_TRUE(may_hold("union u { int a; };", "union u"));
  EXPECT_TRUE(may_hold(kUnion + std::string("typedef struct { T t; } S;"), "S", {"int", "U"}));
}

TEST(Unions, AreAssumedInWhatCannotBeFollowedIfTheSourceHasAny) {
  for (const char* source : {
           "",
           "#include T\ntypedef struct { int a; } S;",
           "#define CAT(a, b) a##b\n#define WIDE(t) CAT(t, 4)\ntypedef struct { WIDE(T) a; } S;",
       }) {
    EXPECT_TRUE(may_hold(kUnion + std::string(source), "S")) << source;
    EXPECT_FALSE(may_hold(source, "S")) << source;
  }
}

}  // namespace
}  // namespace lwstune::internal
