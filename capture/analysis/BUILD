load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:capture_and_above"])

library(
    name = "analysis",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//capture/journal",
        "//runtime/database",
        "//spec/source",
        "//third_party:re2",
    ],
)
