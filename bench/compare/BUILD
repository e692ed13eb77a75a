load("//tools/rules:rules.bzl", "library")

library(
    name = "compare",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    visibility = ["//tuner:above"],
    deps = ["//bench/results"],
)
