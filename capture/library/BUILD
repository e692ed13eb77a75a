"""The library that sits between another program and its driver, in its two forms."""

load("//tools/rules:rules.bzl", "library", "program")

package(default_visibility = ["//:capture_and_above"])

library(
    name = "hooks",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "layer.cc",
            "stand_in.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    copts = ["-fvisibility=hidden"],
    deps = ["//capture/journal"],
)

[
    program(
        name = name,
        srcs = [source],
        additional_linker_inputs = ["exports.lds"],
        copts = ["-fvisibility=hidden"],
        # The program may have another C++ library, or none, so each has its own and hides it.
        linkopts = [
            "-l:libstdc++.a",
            "-static-libgcc",
            "-pthread",
            "-Wl,--as-needed,--exclude-libs,ALL,--gc-sections,-z,nodelete,-z,defs",
            "-Wl,--version-script,$(location exports.lds)",
            "-Wl,-soname," + name,
        ],
        linkshared = True,
        deps = [
            ":hooks",
            "//third_party:dl",
        ],
    )
    for name, source in {
        "liblwstune_layer.so": "layer.cc",
        "liblwstune_stand_in.so": "stand_in.cc",
    }.items()
]

filegroup(
    name = "library",
    srcs = [
        "liblwstune_layer.so",
        "liblwstune_stand_in.so",
    ],
)
