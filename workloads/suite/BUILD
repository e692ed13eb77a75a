load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "suite",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:gzip",
        "//base:io",
        "//workloads",
        "//workloads/ops",
        "//workloads/t1",
        "//workloads/user",
    ],
)
