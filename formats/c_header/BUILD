load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:formats_and_above"])

embedded(
    name = "common",
    srcs = ["common.c.in"],
)

library(
    name = "c_header",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        ":common",
        "//backends/host/runner",
        "//backends/host/runner:features_text",
        "//base",
        "//runtime/database",
        "//runtime/database:likeness_text",
        "//spec/kernel",
        "//workloads",
    ],
)
