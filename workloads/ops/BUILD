load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "ops",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//include:headers",
        "//kernels",
        "//kernels/cpu",
        "//kernels/op",
        "//runtime/ops",
        "//workloads",
    ],
)
