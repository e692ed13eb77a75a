load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "check",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/host",
        "//backends/opencl/runner",
        "//base",
        "//include:headers",
        "//runtime/database",
        "//spec/kernel",
        "//spec/source",
        "//workloads",
    ],
)
