load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:runtime_and_above"])

# lwstune/launch.h, and lwstune/c.h for C.
library(
    name = "launch",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/opencl",
        "//base",
        "//include:headers",
        "//runtime/database",
        "//spec/kernel",
        "//spec/source",
    ],
)
