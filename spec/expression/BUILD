load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:spec_and_above"])

library(
    name = "expression",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//include:headers",
    ],
)
