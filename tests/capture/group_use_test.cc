#include "capture/analysis/group_use.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "capture/analysis/type_names.h"

namespace lwstune::internal {
namespace {

using testing::HasSubstr;

LiveCode code_of(const std::string& source, const std::string& options = "") {
  return live_code_of({.files = {{"", source}}, .options = options});
}

// Of a kernel with this body, between `before` and a kernel that has to keep its size.
GroupUse use_of(const std::string& before, const std::string& body,
                const std::string& options = "") {
  const std::string other = "kernel void other(local int* t) { t[get_local_id(0)] = 0; }\n";
  return group_use_of(
      code_of(before + "\nkernel void k(global int* y) {\n" + body + "\n}\n" + other, options),
      "k");
}

TEST(GroupUse, IsFreeOfWhatTheKernelCannotReach) {
  for (const auto& [before, body] : std::vector<std::pair<const char*, const char*>>{
           {"", "y[get_global_id(0)] = get_global_size(0); // barrier"},
           {"int f(void); int f(void) { return get_group_id(0); }", "int local_sum = 0;"},
           {"#define ID get_local_id(0)", "/* ID */ y[0] = sizeof \"ID\";"},
           {"#define CAT(a, b) a##b", "y[0] = CAT(convert_, int)(1.0f);"},
           {"#define N 4", "#if N > 2 * 2 || defined(SHARED)\nbarrier(0);\n#endif"},
           {"", "#if 0\nif (y) {\n#elif 1\n#else\nbarrier(0);\n#endif"},
           {"#define A\n#undef A", "#if defined A && __GPU__\nbarrier(0);\n#endif"},
           {"#define T int\nT f(void) { return get_local_id(0); }", "T i = 0;"},
           {"#ifdef NEVER\n#include \"absent.h\"\n#endif", ""},
           {"__attribute__((work_group_size_hint(8, 1, 1)))", ""}}) {
    EXPECT_EQ(use_of(before, body).reason, "") << before << '\n' << body;
  }
}

TEST(GroupUse, FindsEachWayToSeeTheGroups) {
  for (const std::string name :
       {"get_local_id", "get_local_size", "get_group_id", "get_num_groups", "barrier",
        "get_enqueued_local_size", "get_local_linear_id", "work_group_reduce_add",
        "sub_group_broadcast", "get_sub_group_size", "intel_sub_group_shuffle", "atomic_add",
        "atom_inc", "async_work_group_copy", "mem_fence", "printf", "asm", "_Z12get_local_idj"}) {
    EXPECT_EQ(use_of("", name + "(0);").reason, "it uses " + name);
  }
  EXPECT_EQ(use_of("", "__local int t[4];").reason, "it uses local memory");
  EXPECT_EQ(use_of("__attribute__((reqd_work_group_size(8, 1, 1)))", "").reason,
            "it uses reqd_work_group_size");
}

TEST(GroupUse, FollowsFunctionsMacrosAndOptions) {
  EXPECT_EQ(use_of("int g() { return get_local_id(0); }\nint f() { return g(); }", "f();").reason,
            "it uses get_local_id, through f");
  for (const char* options : {"-DID=get_local_id(0)", "-w -D ID=get_local_id(0)",
                              "-D \"ID=1 + get_local_id(0)\"", "-DID='1 + B' -DB=get_local_id(0)"})
    EXPECT_THAT(use_of("", "y[0] = ID;", options).reason, HasSubstr("get_local_id")) << options;
  EXPECT_NE(use_of("", "#if N == 3\nbarrier(0);\n#endif", "-DN=3").reason, "");
  EXPECT_EQ(use_of("", "#if N == 3\nbarrier(0);\n#endif", "-DN=4").reason, "");
}

TEST(GroupUse, IsNotMisledByThePreprocessor) {
  for (const auto& [before, body] : std::vector<std::pair<const char*, const char*>>{
           {"#define GET(what) get_##what##_id(0)", "y[0] = GET(group);"},
           {"#define CAT(a, b) a##b", "y[0] = CAT(get_lo, cal_size)(0);"},
           {"#define CAT(a, b) a##b\nint id2() { return get_local_id(0); }", "CAT(id, 2)();"},
           {"", "y[0] = get_lo\\\ncal_id(0);"},
           {"", "y[0] = get_lo\\ \ncal_id(0);"},
           {"", "y[0] = get_lo?\?/\ncal_id(0);"},
           {"%:define ID get_local_id(0)", "y[0] = ID;"},
           {"#define MAKE(f) int f() { return get_local_id(0); }\nMAKE(id)", "id();"},
           {"#define NAME id\nint NAME() { return get_local_id(0); }", "id();"},
           {"#define HEAD id(void)\nint HEAD { return get_local_id(0); }", "id();"},
           {"int (id)(void) { return get_local_id(0); }", "id();"},
           {"#define END }\nvoid f() { END\nint id() { return get_local_id(0); }", "id();"},
           {"typedef local int* Shared;", "Shared t;"},
           {"", "#ifdef cl_khr_subgroups\nbarrier(0);\n#endif"},
           {"", "#if __OPENCL_VERSION__ < 200\n#else\nbarrier(0);\n#endif"},
           {"#ifdef __GPU__\n#define A 1\n#endif", "#if !A\nbarrier(0);\n#endif"},
           {"#define F(x) x", "#if F(1)\nbarrier(0);\n#endif"},
           {"", "#if -1 > 0u\nbarrier(0);\n#endif"},
           {"", "#ifdef __GPU__\n}\nvoid f() {\n#endif\nbarrier(0);"},
           {"#include \"absent.h\"", ""},
           {"#include HEADER", ""}}) {
    EXPECT_NE(use_of(before, body).reason, "") << before << '\n' << body;
  }
}

TEST(GroupUse, ReadsAKernelThatAMacroDefines) {
  const std::string maker =
      "#define KERNEL(k, id) kernel void k(global int* y) { y[id(0)] = 1; }\n";
  EXPECT_EQ(group_use_of(code_of(maker + "KERNEL(k, get_global_id)"), "k").reason, "");
  EXPECT_NE(group_use_of(code_of(maker + "KERNEL(k, get_local_id)"), "k").reason, "");
}

TEST(GroupUse, TellsACounterFromAQueue) {
  EXPECT_FALSE(use_of("", "if (y[1]) atomic_inc(y);").depends_on_order);
  EXPECT_TRUE(use_of("", "y[atomic_inc(y)] = 1;").depends_on_order);
  EXPECT_TRUE(use_of("", "atomic_xchg(y, 1);").depends_on_order);
}

TEST(TypeNames, FollowOnlyANameWithOneMeaning) {
  const LiveCode code = code_of(
      "#if BITS == 32\ntypedef float real;\n#else\ntypedef double real;\n#endif\n"
      "#define R real\ntypedef R value;\n"
      "#ifdef cl_khr_fp16\ntypedef half small;\n#else\ntypedef short small;\n#endif\n",
      "-DBITS=32");
  EXPECT_EQ(underlying_type(code, "value"), "float");
  EXPECT_EQ(underlying_type(code, "small"), "small");
}

}  // namespace
}  // namespace lwstune::internal
