load("//tools/rules:rules.bzl", "embedded", "library")

package(default_visibility = [":above"])

package_group(
    name = "above",
    packages = [
        "//bench/...",
        "//cli/...",
        "//tests/...",
    ],
)

library(
    name = "io",
    srcs = glob(["io/*.cc"]),
    hdrs = glob(["io/*.h"]),
    deps = ["//kernels:core"],
)

# The database alone, for applications with kernels of their own: lwstune/lookup.h.
library(
    name = "lookup",
    srcs = glob(["database/*.cc"]),
    hdrs = glob(["database/*.h"]),
    visibility = ["//visibility:public"],
    deps = [":io"],
)

# Launches such kernels from it: lwstune/launch.h, and lwstune/c.h for C.
library(
    name = "launch",
    srcs = glob(["launch/*.cc"]),
    hdrs = glob(["launch/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        ":lookup",
        "//kernels:opencl",
    ],
)

# The ops, configured from a database: lwstune/runtime.h.
library(
    name = "runtime",
    srcs = ["runtime.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":lookup",
        "//kernels",
    ],
)

# Adds search in the caller's process: lwstune/autotune.h.
library(
    name = "autotune",
    srcs = ["autotune.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":launch",
        ":runtime",
        ":tuning",
    ],
)

library(
    name = "exchange",
    srcs = glob(["exchange/*.cc"]),
    hdrs = glob(["exchange/*.h"]),
    deps = [":lookup"],
)

library(
    name = "search",
    srcs = glob(["search/*.cc"]),
    hdrs = glob(["search/*.h"]),
    deps = [
        ":exchange",
        "//kernels:cpu",
    ],
)

library(
    name = "measure",
    srcs = glob(["measure/*.cc"]) + ["workload/workload.cc"],
    hdrs = glob(["measure/*.h"]) + ["workload/workload.h"],
    deps = ["//kernels:core"],
)

embedded(
    name = "sources",
    srcs = ["workload/copy.cl"],
    visibility = ["//visibility:private"],
)

library(
    name = "workload",
    srcs = glob(
        [
            "user/*.cc",
            "workload/*.cc",
        ],
        exclude = ["workload/workload.cc"],
    ),
    hdrs = glob([
        "user/*.h",
        "workload/*.h",
    ]),
    deps = [
        ":lookup",
        ":measure",
        ":sources",
        "//kernels",
        "//third_party:muparser",
    ],
)

library(
    name = "tuning",
    srcs = glob(["tuning/*.cc"]),
    hdrs = glob(["tuning/*.h"]),
    deps = [
        ":search",
        ":workload",
    ],
)

library(
    name = "host",
    srcs = glob(["host/*.cc"]) + ["subprocess.cc"],
    hdrs = glob(["host/*.h"]) + ["subprocess.h"],
    deps = [
        ":io",
        ":measure",
    ],
)

genrule(
    name = "stamp",
    srcs = ["//:VERSION"],
    outs = ["stamp.inc"],
    cmd = """commit=$$(sed -n 's/^STABLE_LWSTUNE_COMMIT //p' bazel-out/stable-status.txt)
printf '#define LWSTUNE_%s "%s"\\n' VERSION "$$(cat $<)" COMMIT "$${commit:-unknown}" > $@""",
    stamp = True,
    tags = ["generated"],
)

library(
    name = "version",
    srcs = [
        "stamp.inc",
        "version.cc",
    ],
    hdrs = ["version.h"],
)

library(
    name = "worker",
    srcs = glob(["worker/*.cc"]) + [
        "site.cc",
        "tune_suite.cc",
    ],
    hdrs = glob(["worker/*.h"]) + [
        "site.h",
        "tune_suite.h",
    ],
    deps = [
        ":host",
        ":tuning",
        ":version",
    ],
)

library(
    name = "run_once",
    srcs = ["run_once.cc"],
    hdrs = ["run_once.h"],
    deps = [
        ":runtime",
        ":workload",
    ],
)
