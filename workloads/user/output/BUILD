load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "output",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//include:headers",
        "//kernels/core",
        "//kernels/opencl",
        "//runtime/database",
        "//workloads",
        "//workloads/user/description",
    ],
)
