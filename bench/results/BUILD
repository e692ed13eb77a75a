load("//tools/rules:rules.bzl", "library")

library(
    name = "results",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tuner:above"],
    deps = [
        "//tuner:io",
        "//tuner:measure",
    ],
)
