load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:kernels_and_above"])

library(
    name = "core",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//include:headers",
        "//third_party:fmt",
    ],
)
