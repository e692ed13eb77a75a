load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

library(
    name = "tuners",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:csv",
        "//base:io",
        "//base:read_text",
        "//base:version",
        "//formats/json",
        "//formats/landscape",
        "//runtime/database",
        "//workloads",
        "//workloads/replay",
    ],
)
