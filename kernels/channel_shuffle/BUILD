load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:kernels_and_above"])

library(
    name = "channel_shuffle",
    srcs = glob(["*.cc"]),
    visibility = ["//kernels:__pkg__"],
    deps = [
        "//base",
        "//kernels/op",
        "//kernels/permute",
    ],
)
