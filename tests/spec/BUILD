load("//tools/rules:rules.bzl", "test")

test(
    name = "unions_test",
    srcs = ["unions_test.cc"],
    deps = [
        "//spec/kernel",
        "//tests:cases",
    ],
)
