load("//tools/rules:rules.bzl", "test")

test(
    name = "sysfs_host_test",
    srcs = ["sysfs_host_test.cc"],
    deps = [
        "//boards/host",
        "//tests:cases",
    ],
)
