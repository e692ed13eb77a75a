load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:spec_and_above"])

library(
    name = "kernel",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:io",
        "//include:headers",
        "//spec/expression",
        "//spec/source",
        "//spec/values",
    ],
)
