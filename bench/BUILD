load("//tools/rules:rules.bzl", "program")

program(
    name = "lookup_benchmark",
    srcs = ["lookup_benchmark.cc"],
    deps = [
        "//third_party:benchmark",
        "//tuner:lookup",
    ],
)

program(
    name = "space_benchmark",
    srcs = ["space_benchmark.cc"],
    deps = [
        "//workloads/suite",
        "//workloads/user",
    ],
)

program(
    name = "launch_benchmark",
    srcs = ["launch_benchmark.cc"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = [
        "//base",
        "//base:statistics",
    ],
)
