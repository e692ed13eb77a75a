// The instruction sets that Highway compiles for. Include this before any Highway header, and
// first define LWSTUNE_WITH_BYTE_PERMUTES for kernels that gain from AVX-512's VBMI.
#pragma once

#if defined(__x86_64__)
// The kernels need a byte shuffle, which came with SSSE3, and gain nothing from SSE4.
#define HWY_BASELINE_TARGETS HWY_SSSE3
// The target's name is part of the device's identity, so a newer Highway must not add to them.
#ifdef LWSTUNE_WITH_BYTE_PERMUTES
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS (~(HWY_SSSE3 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL))
#else
#define HWY_DISABLED_TARGETS (~(HWY_SSSE3 | HWY_AVX2 | HWY_AVX3))
#endif
#else
// Every 64-bit Arm processor has NEON. Highway's run-time check would also ask for AES, which some
// boards lack.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#endif
