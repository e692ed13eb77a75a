load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:backends_and_above"])

library(
    name = "backends",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["backend.h"],
    ),
    deps = [
        "//base",
        "//include:headers",
    ],
)

# Apart, so that a lookup links no description of a kernel.
library(
    name = "backend",
    hdrs = ["backend.h"],
    deps = [
        ":backends",
        "//spec/kernel",
    ],
)
