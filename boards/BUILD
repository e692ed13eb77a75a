load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = ["//:boards_and_above"])

embedded(
    name = "sources",
    srcs = ["launcher.sh"],
)

library(
    name = "boards",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        ":sources",
        "//base",
        "//base:io",
        "//base:system",
        "//base:version",
        "//bench/timing",
        "//boards/host",
        "//formats/suite",
        "//runtime/database",
        "//tuner/suite",
    ],
)
