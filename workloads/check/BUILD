load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

library(
    name = "check",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//backends/host",
        "//backends:backend",
        "//base",
        "//include:headers",
        "//spec/kernel",
        "//spec/source",
        "//workloads",
    ],
)
