load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:backends_and_above"])

embedded(
    name = "sources",
    srcs = glob(["*.cl"]),
)

library(
    name = "runner",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//backends/host",
        "//backends/opencl",
        "//backends:backend",
        "//base",
        "//base:io",
        "//spec/kernel",
        "//third_party:dl",
        ":sources",
    ],
)
