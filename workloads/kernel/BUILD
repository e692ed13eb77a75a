load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "kernel",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/host",
        "//backends/opencl",
        "//backends/opencl/runner",
        "//base",
        "//base:io",
        "//include:headers",
        "//runtime/database",
        "//runtime/launch",
        "//spec/kernel",
        "//spec/source",
        "//spec/values",
        "//workloads",
        "//workloads/check",
    ],
)
