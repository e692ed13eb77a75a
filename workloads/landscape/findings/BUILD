load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "findings",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:io",
        "//workloads/landscape",
    ],
)
