load("//tools/rules:rules.bzl", "test")

test(
    name = "suite_test",
    srcs = ["suite_test.cc"],
    deps = [
        "//bench/suites",
        "//tests:cases",
    ],
)
