load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:backends_and_above"])

library(
    name = "backends",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//include:headers",
    ],
)
