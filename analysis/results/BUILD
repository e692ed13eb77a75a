load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:analysis_and_above"])

library(
    name = "results",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//base:io",
        "//base:read_text",
        "//base:statistics",
        "//bench:role",
        "//formats/json",
        "//third_party:fmt",
    ],
)
