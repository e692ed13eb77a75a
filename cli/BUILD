load("//tools/rules:rules.bzl", "library", "program")

program(
    name = "lwstune",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [":commands"],
)

library(
    name = "commands",
    srcs = glob(
        ["*.cc"],
        exclude = ["main.cc"],
    ),
    hdrs = glob(["*.h"]),
    apart = ["command.cc"],
    # Nothing here is hot, and the option parser takes twice as long to compile at -O2.
    copts = ["-O1"],
    deps = [
        "//bench:runner",
        "//bench:suite",
        "//tuner:run_once",
        "//tuner:worker",
    ],
)
