load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:bench_and_above"])

embedded(
    name = "sources",
    srcs = glob(["*.json"]),
)

library(
    name = "suites",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        ":sources",
        "//base",
        "//base:io",
        "//base:read_text",
        "//formats/suite",
        "//third_party:re2",
    ],
)
