load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:workloads_and_above"])

embedded(
    name = "sources",
    srcs = glob(["*.cl"]),
)

library(
    name = "workloads",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        ":sources",
        "//base",
        "//base:io",
        "//include:headers",
        "//kernels/cpu",
        "//kernels/opencl",
        "//runtime/database",
        "//third_party:dl",
    ],
)
