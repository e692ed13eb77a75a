load("//tools/rules:archive.bzl", "static_archive")
load("//tools/rules:rules.bzl", "library")

exports_files(
    ["lwstune-config.cmake"],
    visibility = ["//tests/cli:__pkg__"],
)

library(
    name = "strings",
    srcs = ["strings.cc"],
)

# Every public library. A linker takes from it only what a program uses.
static_archive(
    name = "archive",
    out = "liblwstune.a",
    visibility = ["//tests/released:__pkg__"],
    deps = [
        ":strings",
        "//tuner:autotune",
    ],
)
