load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:analysis_and_above"])

embedded(
    name = "sources",
    srcs = glob(["page/*"]),
)

library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        ":sources",
        "//analysis/history",
        "//analysis/results",
        "//base",
        "//base:csv",
        "//base:io",
        "//base:read_text",
        "//base:statistics",
        "//formats/landscape",
        "//formats/tuners",
        "//kernels",
        "//runtime/database",
        "//spec/kernel",
        "//third_party:fmt",
        "//tuner/findings",
        "//workloads",
    ],
)
