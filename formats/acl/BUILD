load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

library(
    name = "acl",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:csv",
        "//base:io",
        "//runtime/database",
    ],
)
