load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:kernels_and_above"])

embedded(
    name = "sources",
    srcs = glob([
        "*.cl",
        "*simd.cc",
    ]),
)

library(
    name = "permute",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    apart = glob(["*simd.cc"]),
    deps = [
        ":sources",
        "//base",
        "//include:headers",
        "//kernels/cpu",
        "//kernels/cpu:sources",
        "//kernels/op",
        "//kernels/opencl",
        "//spec/values",
        "//third_party:highway",
    ],
)
