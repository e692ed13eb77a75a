load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:kernels_and_above"])

embedded(
    name = "sources",
    srcs = glob([
        "*-inl.h",
        "*simd.cc",
    ]),
)

library(
    name = "cpu",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    apart = glob(["*simd.cc"]),
    deps = [
        "//base",
        "//include:headers",
        "//kernels/core",
        "//third_party:highway",
        "//third_party:pthreadpool",
    ],
)
