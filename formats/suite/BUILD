load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

library(
    name = "suite",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:io",
        "//formats/t1",
        "//spec/kernel",
        "//workloads",
        "//workloads/kernel",
        "//workloads/op",
    ],
)
