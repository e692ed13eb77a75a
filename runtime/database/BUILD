load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:runtime_and_above"])

embedded(
    name = "likeness_text",
    srcs = ["device_likeness.h"],
)

# lwstune/lookup.h. It links no kernel, OpenCL or search.
library(
    name = "database",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//base",
        "//base:cores",
        "//base:io",
        "//include:headers",
        "//spec/kernel",
        "//spec/values",
    ],
)
