load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:bench_and_above"])

library(
    name = "timing",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:statistics",
        "//base:system",
        "//base:version",
        "//bench:role",
        "//include:headers",
        "//third_party:benchmark",
        "//third_party:fmt",
        "//third_party:re2",
        "//tuner/measure",
        "//tuner/suite",
    ],
)
