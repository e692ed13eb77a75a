load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:analysis_and_above"])

library(
    name = "history",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//analysis/git",
        "//analysis/results",
        "//base",
        "//base:io",
        "//base:statistics",
        "//base:system",
    ],
)
