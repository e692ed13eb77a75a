load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:kernels_and_above"])

embedded(
    name = "sources",
    srcs = glob([
        "*.cl",
        "*-inl.h",
        "*simd.cc",
    ]),
)

library(
    name = "im2col",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    apart = glob(["*simd.cc"]),
    visibility = ["//kernels:__pkg__"],
    deps = [
        ":sources",
        "//base",
        "//kernels/cpu",
        "//kernels/op",
        "//kernels/opencl",
        "//kernels/permute",
        "//spec/values",
        "//third_party:highway",
    ],
)
