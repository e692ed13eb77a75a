load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:analysis_and_above"])

library(
    name = "against",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//analysis/results",
        "//base",
        "//base:read_text",
        "//base:system",
        "//bench/timing",
        "//third_party:re2",
    ],
)
