load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:tuner_and_above"])

library(
    name = "suite",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//backends",
        "//base",
        "//base:system",
        "//base:version",
        "//formats/landscape",
        "//formats/tuners",
        "//runtime/database",
        "//third_party:fmt",
        "//tuner/case",
        "//tuner/family",
        "//tuner/findings",
        "//workloads",
        "//workloads/replay",
        "//workloads/worker",
    ],
)
