load("//tools/rules:rules.bzl", "test")

test(
    name = "read_text_test",
    srcs = ["read_text_test.cc"],
    deps = [
        "//base:read_text",
        "//tests:cases",
    ],
)
