/* The extensions of the instruction set that a function is compiled for. This is C, since a program
   that ships builds asks the same question. Databases hold places in the table: add at its end. */
#ifndef LWSTUNE_PROCESSOR_FEATURES
#define LWSTUNE_PROCESSOR_FEATURES

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

/* NOLINTBEGIN(modernize-*) */
struct lwt_feature {
  const char* name; /* as compilers have it */
  int word;
  int bit;
  unsigned registers; /* on x86, the bits of XCR0 for those that the system must save */
};

static const struct lwt_feature lwt_x86_64_features[] = {{"sse3", 0, 0, 0},
                                                         {"ssse3", 0, 9, 0},
                                                         {"sse4.1", 0, 19, 0},
                                                         {"sse4.2", 0, 20, 0},
                                                         {"popcnt", 0, 23, 0},
                                                         {"cx16", 0, 13, 0},
                                                         {"pclmul", 0, 1, 0},
                                                         {"aes", 0, 25, 0},
                                                         {"movbe", 0, 22, 0},
                                                         {"bmi", 1, 3, 0},
                                                         {"bmi2", 1, 8, 0},
                                                         {"lzcnt", 5, 5, 0},
                                                         {"adx", 1, 19, 0},
                                                         {"sha", 1, 29, 0},
                                                         {"gfni", 2, 8, 0},
                                                         {"avx", 0, 28, 0x6},
                                                         {"f16c", 0, 29, 0x6},
                                                         {"fma", 0, 12, 0x6},
                                                         {"avx2", 1, 5, 0x6},
                                                         {"vaes", 2, 9, 0x6},
                                                         {"vpclmulqdq", 2, 10, 0x6},
                                                         {"avxvnni", 4, 4, 0x6},
                                                         {"avx512f", 1, 16, 0xe6},
                                                         {"avx512cd", 1, 28, 0xe6},
                                                         {"avx512dq", 1, 17, 0xe6},
                                                         {"avx512bw", 1, 30, 0xe6},
                                                         {"avx512vl", 1, 31, 0xe6},
                                                         {"avx512ifma", 1, 21, 0xe6},
                                                         {"avx512vbmi", 2, 1, 0xe6},
                                                         {"avx512vbmi2", 2, 6, 0xe6},
                                                         {"avx512vnni", 2, 11, 0xe6},
                                                         {"avx512bitalg", 2, 12, 0xe6},
                                                         {"avx512vpopcntdq", 2, 14, 0xe6},
                                                         {"avx512bf16", 4, 5, 0xe6},
                                                         {"avx512fp16", 3, 23, 0xe6},
                                                         {0, 0, 0, 0}};

static const struct lwt_feature lwt_aarch64_features[] = {
    {"crc", 0, 7, 0},   {"aes", 0, 4, 0},      {"sha2", 0, 6, 0},  {"lse", 0, 8, 0},
    {"fp16", 0, 10, 0}, {"dotprod", 0, 20, 0}, {"sha3", 0, 17, 0}, {"fp16fml", 0, 23, 0},
    {"i8mm", 1, 13, 0}, {"bf16", 1, 14, 0},    {"sve", 0, 22, 0},  {"sve2", 1, 1, 0},
    {0, 0, 0, 0}};

/* A bit for each place in this architecture's table. */
static inline unsigned long long lwt_features_here(void) {
  unsigned long words[6] = {0};
  unsigned saved = 0;
  unsigned long long features = 0;
#if defined(__x86_64__)
  const struct lwt_feature* table = lwt_x86_64_features;
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  if (__get_cpuid(1, &a, &b, &c, &d)) words[0] = c;
  if (words[0] & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d)) {
    words[1] = b;
    words[2] = c;
    words[3] = d;
    if (a > 0 && __get_cpuid_count(7, 1, &a, &b, &c, &d)) words[4] = a;
  }
  if (__get_cpuid(0x80000001, &a, &b, &c, &d)) words[5] = c;
#else
  const struct lwt_feature* table = lwt_aarch64_features;
#endif
#if defined(__aarch64__)
  words[0] = getauxval(AT_HWCAP);
  words[1] = getauxval(AT_HWCAP2);
#endif
  for (int i = 0; table[i].name != 0; ++i) {
    if ((words[table[i].word] >> table[i].bit & 1) != 0 && (table[i].registers & ~saved) == 0)
      features |= 1ULL << i;
  }
  return features;
}
/* NOLINTEND(modernize-*) */

#endif
