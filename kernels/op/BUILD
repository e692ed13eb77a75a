load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:kernels_and_above"])

library(
    name = "op",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//include:headers",
        "//kernels/cpu",
        "//kernels/opencl",
        "//spec/values",
    ],
)
