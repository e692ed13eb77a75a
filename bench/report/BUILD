load("//tools/rules:rules.bzl", "embedded", "library")

embedded(
    name = "page",
    srcs = glob(["page.*"]),
)

library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    visibility = ["//tuner:above"],
    deps = [
        ":page",
        "//bench/history",
        "//tuner:exchange",
    ],
)
