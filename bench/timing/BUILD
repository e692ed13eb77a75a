load("//tools/rules:rules.bzl", "library")

library(
    name = "timing",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    visibility = ["//tuner:above"],
    deps = [
        "//bench/results",
        "//third_party:benchmark",
        "//tuner:worker",
    ],
)
