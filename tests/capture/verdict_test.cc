#include "capture/analysis/verdict.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/analysis/padding.h"
#include "capture/analysis/type_names.h"

namespace lwstune::internal {
namespace {

using testing::HasSubstr;

const CompilerFacts kCompiler{"", {"as_uint"}, {"SHARED", "NEVER"}};

std::vector<LiveCode> code_of(const std::string& source, const std::string& options = "") {
  return live_code_of({.files = {{"", source}}, .options = options}, kCompiler);
}

// One work item, the default, cannot race.
KernelVerdict verdict_of(const std::string& source, const std::string& options = "",
                         const Extent& global = {1, 1, 1},
                         const SiteFacts& facts = {0, kCompiler}) {
  return verdict_on({.files = {{"", source}}, .options = options},
                    {.kernel = "k", .shape = {.axes = 3, .global = global}}, facts);
}

// Of a kernel with this body, between `before` and a kernel that has to keep its size.
KernelVerdict use_of(const std::string& before, const std::string& body,
                     const std::string& options = "") {
  const std::string other = "kernel void other(local int* t) { t[get_local_id(0)] = 0; }\n";
  return verdict_of(before + "\nkernel void k(global int* y) {\n" + body + "\n}\n" + other,
                    options);
}

// Of a launch with many work items on one axis, or on two if the body uses `row`.
KernelVerdict race_of(const std::string& body, const std::vector<uint64_t>& memory_of = {}) {
  const uint64_t rows = body.find("row") == std::string::npos ? 1 : 8;
  return verdict_of(
      "#define PUT(at, v) y[at] = v\n"
      "typedef struct { int at; int list[2]; } Item;\n"
      "typedef global int* Out;\n"
      "void put(Out to, int at) { to[at] = 1; }\n"
      "void find(global const int* in, int at, int* found) { *found = in[at]; }\n"
      "int twice(int v) { return 2 * v; }\n"
      "int sign(int v) { if (v < 0) return 0; return 1; }\n"
      "kernel void k(global const int* x, Out y, int n, int w, write_only image2d_t out,\n"
      "              read_only image2d_t in, global Item* items) {\n"
      "  int i = get_global_id(0), row = get_global_id(1);\n" +
          body + "\n}",
      "", {8, rows, 1}, {0, kCompiler, memory_of});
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
           {"", "#ifdef as_uint\nbarrier(0);\n#endif"},
           {"", "#ifdef UNASKED\nbarrier(0);\n#endif"},
           {"#define HAS defined(SHARED) || defined(as_uint)", "#if HAS\nbarrier(0);\n#endif"},
           {"#define CALL(f, ...) f(__VA_ARGS__)", "CALL(barrier, 0);"},
           {"#include HEADER", ""}}) {
    EXPECT_NE(use_of(before, body).reason, "") << before << '\n' << body;
  }
}

TEST(GroupUse, LimitsTheExpansionOfAWholeProgram) {
  const auto times = [](size_t count, const char* text) { return join(Tokens(count, text), ""); };
  // Each MUCH takes a fortieth of the limit, and leaves nothing.
  const std::string macros = "#define LONG " + times(32000, "x") +
                             "\n#define DROP(x)\n#define USE(x) DROP(x)\n#define MUCH USE(" +
                             times(100, "LONG ") + ")\n";
  const auto reason = [&](const std::string& code) { return use_of(macros + code, "").reason; };
  EXPECT_EQ(reason(times(4, "MUCH ")), "");
  EXPECT_THAT(reason(times(50, "MUCH\n#undef B\n")), HasSubstr("too much code"));
  const std::string sixteen_readings =
      "#if P\n#endif\n#if Q\n#endif\n#if R\n#endif\n#if S\n#endif\n";
  EXPECT_THAT(reason(sixteen_readings + times(4, "MUCH ")), HasSubstr("too much code"));
}

TEST(GroupUse, ReadsAKernelThatAMacroDefines) {
  const std::string maker =
      "#define KERNEL(k, id) kernel void k(global int* y) { y[id(0)] = 1; }\n";
  EXPECT_EQ(verdict_of(maker + "KERNEL(k, get_global_id)").reason, "");
  EXPECT_NE(verdict_of(maker + "KERNEL(k, get_local_id)").reason, "");
}

TEST(GroupUse, TellsACounterFromAQueue) {
  EXPECT_FALSE(use_of("", "if (y[1]) atomic_inc(y);").depends_on_order);
  EXPECT_TRUE(use_of("", "y[atomic_inc(y)] = 1;").depends_on_order);
  EXPECT_TRUE(use_of("", "atomic_xchg(y, 1);").depends_on_order);
}

TEST(Rounding, IsLooseUnderAnyOptionPragmaOrFunctionThatAllowsIt) {
  for (const std::string option :
       {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-cl-mad-enable",
        "-cl-no-signed-zeros", "-cl-finite-math-only", "-cl-denorms-are-zero", "-ffast-math"}) {
    EXPECT_THAT(use_of("", "", "-DA=1 " + option).reason, HasSubstr(option));
    EXPECT_THAT(verdict_of("kernel void k() {}", "", {1, 1, 1}, {0, {option}}).reason,
                HasSubstr(option));
  }
  for (const char* body :
       {"#pragma clang fp reassociate(on)", "#pragma float_control(precise, off)",
        "#define P(x) _Pragma(#x)\nP(clang fp contract(fast))", "y[0] = native_rsqrt(2.f);",
        "y[0] = half_divide(1.f, 3.f);", "y[0] = fast_length(2.f);",
        "y[0] = mad(1.f, 2.f, 3.f);"}) {
    EXPECT_THAT(use_of("", body).reason, HasSubstr("may change its rounding")) << body;
  }
  EXPECT_EQ(use_of("#pragma OPENCL EXTENSION cl_khr_fp64 : enable",
                   "#pragma unroll 2\n_Pragma(\"unroll\") int half_width = sqrt(2.f);",
                   "-D A=-cl-mad-enable -w -cl-std=CL1.2")
                .reason,
            "");
}

TEST(Races, AreNotSeenInOrdinaryKernels) {
  for (const char* body : {
           "if (i < n) y[i] = w * x[i] + y[i];",
           "y[i] = x[x[i]];",
           "y[get_global_id(0U)] = 1;",
           "if (x[i] > 0) y[i] = 1; else y[i]++;",
           "if (x[i] < 0) return; PUT(i, 1);",
           "int sum = 0; for (int j = x[i]; j < x[i + 1]; ++j) sum += x[j]; y[i] = sum;",
           "for (int j = i; j < n; j += get_global_size(0)) y[j] *= 2;",
           "y += i; *y = x[i];",
           "put(y, twice(i));",
           "int j; if (n) j = i; else j = 7 - i; y[j] = 1;",
           "y[i % w * n + i / w] = x[i];",
           "y[mad24(row, w, i)] = x[i];",
           "vstore4(vload4(i, y) * 2, i, y);",
           "items[i].at += 1; items[i].list[1] *= 2;",
           "int v[2] = {x[i], 1}; v[x[i] & 1] = 0; y[2 * i] = v[0]; y[2 * i + 1] = v[1];",
           "int2 at = (int2)(i, row); write_imagei(out, at, read_imagei(in, at + x[i]));",
           "switch (x[i]) { case 1: y[i] = 2; break; default: do y[i]--; while (y[i] > 9); }",
       }) {
    EXPECT_EQ(race_of(body).reason, "") << body;
  }
}

TEST(Races, AreSeenWhereDataDecidesThePlaceOfAStore) {
  for (const char* body : {
           "y[x[i]] = i;",
           "y[i + x[i]] += 1;",
           "int j = x[i], k = i + j; PUT(k, 1);",
           "global int* p = y + i; p += x[i]; *p = 1;",
           "*(global char*)&y[i + x[i]] = 1;",
           "put(y + i, x[i]);",
           "int j; find(x, i, &j); y[i + j] = 1;",
           "int j = i; if (x[i]) j = i + 1; y[j] = i;",
           "y[i + sign(x[i])] = i;",
           "y[x[i] ? i : i + 1] = i;",
           "int j = i; for (int k = 0; k < 2; ++k) { y[j] = i; j += x[i]; }",
           "int j = i; while (1) { ++j; if (x[j]) break; } y[j] = i;",
           "Item one = items[i]; y[i + one.list[0]] = 1;",
           "int v[2]; v[0] = x[i]; y[i + v[0]] = 1;",
           "float whole; fract((float)x[i], &whole); y[i + (int)whole] = 1;",
           "vstore2((int2)(i), i + x[i], y);",
           "write_imagei(out, (int2)(i, row) + read_imagei(in, (int2)(i, row)).xy, i);",
           "y[i] = 0; if (x[i]) y[i + 1] = 1;",
           "if (x[i]) for (int k = 0; k < 2; ++k) y[i + k] = i;",
       }) {
    EXPECT_THAT(race_of(body).reason, HasSubstr("depends on data")) << body;
  }
}

TEST(Races, AreSeenWhereWorkItemsShareAPlace) {
  for (const char* body :
       {"if (x[i] > n) y[0] = i;", "y[i % n] = i;", "y[i / n] = i;", "y[min(i, n)] = i;",
        "y[n ? i : 0] = i;", "int j = i; if (n) j = 0; y[j] = i;", "if (x[i]) y[i] = row;",
        "if (x[i]) y[i + row] = i;"}) {
    EXPECT_THAT(race_of(body).reason, HasSubstr("one place in y")) << body;
  }
  for (const char* body : {"y[i] = y[x[i]];", "y[i] += y[i + n];", "if (x[i]) y[i] = y[0];"})
    EXPECT_THAT(race_of(body).reason, HasSubstr("may load from y")) << body;
  EXPECT_EQ(race_of("y[i] = x[i + n];").reason, "");
  EXPECT_THAT(race_of("y[i] = x[i + n];", {0, 0}).reason, HasSubstr("may load from x"));
  for (const char* body : {"goto end; end: y[i] = 1;", "counter = i;", "y[({ x[i]; })] = 1;"})
    EXPECT_THAT(race_of(body).reason, HasSubstr("could not be followed")) << body;
}

TEST(Races, LeaveTheScalarsThatDecideWhereAKernelStores) {
  EXPECT_EQ(race_of("if (i < n) y[i] = w;").address_args, 0);
  EXPECT_EQ(race_of("if (i < n) y[row * w + i] = n;").address_args, 0b1000);
  EXPECT_EQ(race_of("y[i] = w; if (n) y[i + 1] = w;").address_args, 0b100);
}

TEST(Padding, IsClearedAndDataIsNot) {
  for (const auto& [type, mask] : std::vector<std::pair<std::string, std::string>>{
           {"typedef struct { char c; unsigned int i; short s; } T;", "x...xxxxxx.."},
           {"typedef struct __attribute__((packed)) { char c; unsigned i; } T;", "xxxxx"},
           {"typedef struct S T; struct S { char c, d[2]; short3 v; };", "xxx.....xxxxxx.."},
           {"enum { A, N }; typedef struct { struct { short s; char c; } p[N + 1]; } T;",
            "xxx.xxx."},
           {"typedef union { char c[3]; ushort s; } T;", "xxx."},
           {"typedef struct { char c; char d __attribute__((aligned(4))); } T;", "x...x..."}}) {
    const LiveCode code = code_of(type + "kernel void k(global int* y, const T t) {}")[0];
    std::string cleared = without_padding(std::string(mask.size(), 'x'), code, "k", 1);
    std::ranges::replace(cleared, '\0', '.');
    EXPECT_EQ(cleared, mask) << type;
    EXPECT_THROW(without_padding(mask + "x", code, "k", 1), Error);
  }
}

TEST(TypeNames, FollowOnlyANameWithOneMeaning) {
  const std::vector<LiveCode> code = code_of(
      "#if BITS == 32\ntypedef float real;\n#else\ntypedef double real;\n#endif\n"
      "#define R real\ntypedef R value;\n"
      "#ifdef cl_khr_fp16\ntypedef half small;\n#else\ntypedef short small;\n#endif\n",
      "-DBITS=32");
  EXPECT_EQ(underlying_type(code, "value"), "float");
  EXPECT_EQ(underlying_type(code, "small"), "small");
}

}  // namespace
}  // namespace lwstune::internal
