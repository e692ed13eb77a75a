load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

library(
    name = "json",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:io",
    ],
)
