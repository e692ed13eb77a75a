load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:backends_and_above"])

embedded(
    name = "features_text",
    srcs = ["processor_features.h"],
)

library(
    name = "runner",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends",
        "//backends:backend",
        "//backends/host",
        "//base",
        "//base:io",
        "//base:system",
        "//spec/source",
        "//third_party:dl",
    ],
)
