load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "tuned_op",
    srcs = ["tuned_op.cc"],
    copts = ["-std=c++17"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["@lwstune//tuner:runtime"],
)
