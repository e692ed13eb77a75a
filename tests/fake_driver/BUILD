load("//tools/rules:rules.bzl", "library", "program")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

library(
    name = "script",
    srcs = ["script.cc"],
    hdrs = ["script.h"],
    copts = ["-O1"],
)

program(
    name = "libfake_opencl.so",
    srcs = ["driver.cc"],
    copts = ["-O1"],
    linkshared = True,
    deps = [":script"],
)

program(
    name = "liblittle_memory.so",
    srcs = ["little_memory.cc"],
    linkshared = True,
)

[
    program(
        name = "lib%s.so" % layer,
        srcs = [
            layer + ".cc",
            "layer.cc",
            "layer.h",
        ],
        linkshared = True,
    )
    for layer in [
        "slow_board",
        "understated_groups",
        "unreported_local_memory",
    ]
]

program(
    name = "libmany_cores.so",
    srcs = ["many_cores.cc"],
    linkshared = True,
)

program(
    name = "libsimulated_clock.so",
    srcs = ["simulated_clock.cc"],
    linkshared = True,
    deps = ["//third_party:dl"],
)
