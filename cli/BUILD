load("//tools/rules:rules.bzl", "program")

program(
    name = "lwstune",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # Nothing here is hot, and the option parser takes twice as long to compile at -O2.
    copts = ["-O1"],
    visibility = ["//visibility:public"],
    deps = [
        "//bench:runner",
        "//bench:suite",
        "//tuner:run_once",
        "//tuner:worker",
    ],
)
