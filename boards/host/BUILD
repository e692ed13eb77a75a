load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:boards_and_above"])

library(
    name = "host",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:system",
        "//tuner/suite",
    ],
)
