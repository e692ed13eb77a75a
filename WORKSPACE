workspace(name = "lwstune")

load("//tools/bazel:system_rules.bzl", "system_rules")

system_rules()
