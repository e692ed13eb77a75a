load("//tools/rules:rules.bzl", "test")

test(
    name = "expression_test",
    srcs = ["expression_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/user/expression",
    ],
)

test(
    name = "landscape_test",
    srcs = ["landscape_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/landscape",
    ],
)

test(
    name = "landscape_formats_test",
    srcs = ["landscape_formats_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/landscape/formats",
    ],
)

test(
    name = "npy_test",
    srcs = ["npy_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/user/description",
    ],
)

test(
    name = "python_expression_test",
    srcs = ["python_expression_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/t1/python",
        "//workloads/user/expression",
    ],
)

test(
    name = "space_test",
    srcs = ["space_test.cc"],
    deps = [
        "//tests:cases",
        "//workloads/user",
    ],
)

test(
    name = "suite_test",
    srcs = ["suite_test.cc"],
    deps = [
        "//bench/suites",
        "//tests:cases",
    ],
)
