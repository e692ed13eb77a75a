load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "op",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/host",
        "//backends/opencl/runner",
        "//base",
        "//include:headers",
        "//kernels",
        "//kernels/cpu",
        "//kernels/op",
        "//runtime/ops",
        "//workloads",
    ],
)
