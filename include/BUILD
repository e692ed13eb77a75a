"""The public headers. Every other header is private and may change in any release."""

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "headers",
    hdrs = glob(["lwstune/*.h"]),
    includes = ["."],
    visibility = ["//:__subpackages__"],
)
