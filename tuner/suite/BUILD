load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "suite",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:system",
        "//base:version",
        "//runtime/database",
        "//third_party:fmt",
        "//tuner/case",
        "//workloads",
        "//workloads/landscape/findings",
        "//workloads/landscape/formats",
        "//workloads/worker",
    ],
)
