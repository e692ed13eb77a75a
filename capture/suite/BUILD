load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:capture_and_above"])

library(
    name = "suite",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//backends/opencl",
        "//backends/opencl/runner",
        "//base",
        "//base:io",
        "//capture",
        "//capture/analysis",
        "//formats/suite",
        "//spec/kernel",
        "//third_party:re2",
        "//workloads/worker",
    ],
)
