load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:kernels_and_above"])

library(
    name = "flatten",
    srcs = glob(["*.cc"]),
    visibility = ["//kernels:__pkg__"],
    deps = [
        "//base",
        "//kernels/op",
        "//kernels/permute",
        "//spec/values",
    ],
)
