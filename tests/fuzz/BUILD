load("//tools/rules:rules.bzl", "library", "program", "test")

package(default_testonly = True)

CLI_FILES = [
    "//cli:command",
    "//cli:device_work",
    "//cli:file_kind",
    "//cli:options",
    "//cli:output",
]

library(
    name = "target",
    srcs = ["target.cc"],
    hdrs = ["target.h"],
    copts = ["-O0"],
    data = glob(["found/*/*"]) + [
        "//examples:kernels",
        "//tests:data",
        "//tests/released:0.3.0_files",
    ],
    deps = ["//base:io"],
)

# Depending on the commands would have the sanitizers compile the whole tree.
library(
    name = "cli_parsers",
    srcs = [file + ".cc" for file in CLI_FILES],
    hdrs = [file + ".h" for file in CLI_FILES],
    apart = [file + ".cc" for file in CLI_FILES],
    copts = ["-O0"],
    deps = [
        "//analysis/results",
        "//bench/suites",
        "//boards",
        "//formats/acl",
        "//formats/c_header",
        "//formats/tuners",
        "//third_party:re2",
    ],
)

library(
    name = "targets",
    srcs = glob(["targets/*.cc"]),
    copts = ["-O0"],
    deps = [
        ":cli_parsers",
        ":target",
        "//analysis/history",
        "//analysis/results",
        "//base:cores",
        "//base:read_text",
        "//boards",
        "//capture/analysis",
        "//capture/library:hooks",
        "//formats/acl",
        "//formats/suite",
        "//formats/tuners",
    ],
    alwayslink = True,
)

test(
    name = "replay_test",
    srcs = ["replay_test.cc"],
    deps = [
        ":targets",
        "//tests:cases",
    ],
)

# It needs --config=fuzz.
program(
    name = "fuzzer",
    srcs = ["fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [
        ":targets",
        "//tests:cases",
    ],
)
