load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:backends_and_above"])

library(
    name = "opencl",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//base",
        "//base:io",
        "//include:headers",
        "//spec/values",
        "//third_party:dl",
    ],
)
