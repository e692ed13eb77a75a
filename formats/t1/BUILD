load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

library(
    name = "t1",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:io",
        "//formats/t1/python",
        "//runtime/database",
        "//spec/kernel",
        "//spec/source",
        "//spec/values",
    ],
)
