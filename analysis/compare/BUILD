load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:analysis_and_above"])

library(
    name = "compare",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//analysis/results",
        "//base",
        "//base:io",
        "//base:statistics",
        "//third_party:fmt",
        "//third_party:re2",
    ],
)
