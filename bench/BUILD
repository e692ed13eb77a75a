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
