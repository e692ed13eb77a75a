load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:workloads_and_above"])

embedded(
    name = "preludes",
    srcs = glob(["*.in"]),
)

library(
    name = "kernel",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        ":preludes",
        "//backends/host",
        "//backends/host/runner",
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
