load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:bench_and_above"])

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
        "//base",
        "//base:gzip",
        "//base:io",
        "//bench/history",
        "//kernels",
        "//runtime/database",
        "//third_party:fmt",
        "//workloads",
        "//workloads/landscape",
        "//workloads/landscape/findings",
        "//workloads/landscape/formats",
    ],
)
