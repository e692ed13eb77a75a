load("//tools/rules:rules.bzl", "library", "program")

exports_files(
    glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tests/fuzz:__pkg__"],
)

program(
    name = "lwstune",
    srcs = ["main.cc"],
    data = [
        "//capture/library",
        "//runtime/launch:liblwstune_c.so",
    ],
    # A bundle's or a tarball's own libraries, for this program and for those libraries themselves.
    linkopts = ["-Wl,--disable-new-dtags,-rpath,$$ORIGIN/../lib/lwstune"],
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
        "//analysis/against",
        "//analysis/compare",
        "//analysis/git",
        "//analysis/history",
        "//analysis/report",
        "//analysis/results",
        "//backends",
        "//base:csv",
        "//base:read_text",
        "//base:statistics",
        "//base:version",
        "//bench/suites",
        "//bench/timing",
        "//boards",
        "//boards/host",
        "//capture",
        "//capture/suite",
        "//formats/acl",
        "//formats/c_header",
        "//formats/suite",
        "//formats/tuners",
        "//spec/source",
        "//spec/values",
        "//third_party:re2",
        "//tuner/simulate",
        "//tuner/suite",
        "//tuner/upkeep",
        "//workloads/op",
        "//workloads/worker",
    ],
)
