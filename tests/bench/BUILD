load("//tools/rules:rules.bzl", "test")

test(
    name = "compare_test",
    srcs = ["compare_test.cc"],
    deps = [
        "//bench/compare",
        "//tests:cases",
    ],
)

test(
    name = "history_test",
    srcs = ["history_test.cc"],
    deps = ["//bench/history"],
)

test(
    name = "results_test",
    srcs = ["results_test.cc"],
    deps = [
        "//bench/compare",
        "//tests:cases",
    ],
)
