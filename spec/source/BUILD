load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:spec_and_above"])

library(
    name = "source",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:io",
        "//include:headers",
    ],
)
