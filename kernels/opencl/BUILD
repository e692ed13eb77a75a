load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:kernels_and_above"])

embedded(
    name = "sources",
    srcs = glob(["*.cl"]),
)

library(
    name = "opencl",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        ":sources",
        "//backends/opencl",
        "//base",
        "//include:headers",
        "//kernels/core",
    ],
)
