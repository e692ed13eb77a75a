load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:base_and_above"])

library(
    name = "base",
    srcs = ["text.cc"],
    hdrs = [
        "diagnostic.h",
        "error.h",
        "memo.h",
        "numbers.h",
        "stopwatch.h",
        "text.h",
    ],
    deps = [
        "//include:headers",
        "//third_party:fmt",
    ],
)

library(
    name = "io",
    srcs = [
        "files.cc",
        "json.cc",
    ],
    hdrs = [
        "diagnostic_json.h",
        "files.h",
        "json.h",
    ],
    deps = [":base"],
)

# These two are apart, so that an application needs neither libcsv nor zlib.
library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    deps = [
        ":base",
        "//third_party:csv",
    ],
)

library(
    name = "read_text",
    srcs = ["read_text.cc"],
    hdrs = ["read_text.h"],
    deps = [
        ":base",
        ":io",
        "//third_party:zlib",
    ],
)

library(
    name = "statistics",
    srcs = ["statistics.cc"],
    hdrs = ["statistics.h"],
)

library(
    name = "cores",
    srcs = [
        "clusters.cc",
        "cores.cc",
        "sysfs.cc",
    ],
    hdrs = [
        "clusters.h",
        "cores.h",
        "sysfs.h",
    ],
    deps = [":base"],
)

# Apart, so that a library that starts no process links no code that could.
library(
    name = "system",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
    deps = [
        ":cores",
        ":io",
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
