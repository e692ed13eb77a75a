load("//tools/rules:rules.bzl", "library")

library(
    name = "history",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tuner:above"],
    deps = ["//bench/results"],
)
