load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = [":above"])

package_group(
    name = "above",
    packages = [
        "//bench/...",
        "//cli/...",
        "//tests/...",
        "//tuner/...",
    ],
)

# ops.cc has the same list.
OPS = [
    "channel_shuffle",
    "convert_fc_weights",
    "flatten",
    "flip_weights",
    "im2col",
]

library(
    name = "core",
    srcs = glob(["core/*.cc"]),
    hdrs = glob(["core/*.h"]),
    deps = [
        "//include:headers",
        "//third_party:fmt",
    ],
)

embedded(
    name = "sources",
    srcs = glob([
        "*/*.cl",
        "*/simd.cc",
        "cpu/*-inl.h",
    ]),
    visibility = ["//visibility:private"],
)

library(
    name = "opencl",
    srcs = glob(["opencl/*.cc"]),
    hdrs = glob(["opencl/*.h"]),
    deps = [
        ":core",
        ":sources",
        "//third_party:dl",
    ],
)

library(
    name = "cpu",
    srcs = glob(["cpu/*.cc"]),
    hdrs = glob(["cpu/*.h"]),
    deps = [
        ":core",
        "//third_party:highway",
        "//third_party:pthreadpool",
    ],
)

library(
    name = "op",
    srcs = glob([
        "op/*.cc",
        "permute/*.cc",
    ]),
    hdrs = glob([
        "op/*.h",
        "permute/*.h",
    ]),
    apart = ["permute/simd.cc"],
    deps = [
        ":cpu",
        ":opencl",
    ],
)

[
    library(
        name = op,
        srcs = glob([
            op + "/*.cc",
            op + "/*.h",
        ]),
        apart = [op + "/simd.cc"],
        visibility = ["//visibility:private"],
        deps = [":op"],
    )
    for op in OPS
]

# The ops, for applications: lwstune/ops.h, opencl.h, cpu.h and weights.h.
library(
    name = "kernels",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [":" + op for op in OPS],
)

# What a source_hash is made of, for //tests/released.
filegroup(
    name = "source_files",
    srcs = glob([
        "*/*.cl",
        "*/simd.cc",
        "cpu/*-inl.h",
    ]),
    visibility = ["//tests/released:__pkg__"],
)
