load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

library(
    name = "landscape",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:csv",
        "//base:io",
        "//include:headers",
        "//runtime/database",
        "//workloads/replay",
    ],
)
