load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "worker",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//backends",
        "//backends/host",
        "//base",
        "//base:io",
        "//base:system",
        "//runtime/database",
        "//workloads",
        "//workloads/kernel",
        "//workloads/op",
    ],
)
