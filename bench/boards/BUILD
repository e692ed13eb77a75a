load("//tools/rules:rules.bzl", "embedded", "library")

embedded(
    name = "launcher",
    srcs = ["launcher.sh"],
)

library(
    name = "boards",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    visibility = ["//tuner:above"],
    deps = [
        ":launcher",
        "//bench/timing",
        "//third_party:re2",
    ],
)
