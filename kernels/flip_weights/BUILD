load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:kernels_and_above"])

library(
    name = "flip_weights",
    srcs = glob(["*.cc"]),
    visibility = ["//kernels:__pkg__"],
    deps = [
        "//kernels/op",
        "//kernels/permute",
    ],
)
