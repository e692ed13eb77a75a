load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:capture_and_above"])

library(
    name = "capture",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//backends/opencl",
        "//base",
        "//base:statistics",
        "//base:system",
        "//base:version",
        "//capture/analysis",
        "//capture/journal",
        "//runtime/database",
        "//third_party:dl",
        "//third_party:re2",
    ],
)
