load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:capture_and_above"])

library(
    name = "suite",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:io",
        "//capture",
        "//capture/analysis",
        "//kernels/core",
        "//kernels/opencl",
        "//third_party:re2",
        "//workloads/suite",
        "//workloads/user/description",
        "//workloads/worker",
    ],
)
