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
        ":sources",
        "//backends",
        "//backends:backend",
        "//backends/host",
        "//backends/opencl",
        "//base",
        "//base:io",
        "//spec/kernel",
        "//third_party:dl",
    ],
)
