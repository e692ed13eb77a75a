load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:kernels_and_above"])

library(
    name = "convert_fc_weights",
    srcs = glob(["*.cc"]),
    visibility = ["//kernels:__pkg__"],
    deps = [
        "//base",
        "//kernels/op",
        "//kernels/permute",
    ],
)
