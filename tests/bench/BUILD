load("//tools/rules:rules.bzl", "test")

test(
    name = "suite_test",
    srcs = ["suite_test.cc"],
    deps = [
        "//bench:suite",
        "//tests:cases",
    ],
)
