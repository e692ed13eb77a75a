load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "workloads",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//backends/host/runner",
        "//backends/opencl",
        "//backends/opencl/runner",
        "//base",
        "//base:io",
        "//include:headers",
        "//kernels/cpu",
        "//runtime/database",
        "//spec/kernel",
        "//spec/values",
    ],
)
