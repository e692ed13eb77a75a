load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:runtime_and_above"])

# lwstune/runtime.h: the ops, configured from a database.
library(
    name = "ops",
    srcs = glob(["*.cc"]),
    deps = [
        "//base",
        "//include:headers",
        "//kernels",
        "//runtime/database",
    ],
)
