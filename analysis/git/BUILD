load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:analysis_and_above"])

library(
    name = "git",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:io",
        "//base:system",
    ],
)
