load("@lwstune//tools/rules:header.bzl", "lwstune_header")
load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "tuned_op",
    srcs = ["tuned_op.cc"],
    copts = ["-std=c++17"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["@lwstune//tuner:runtime"],
)

# Make the database first: lwstune tune kernels/matvec.json --db tuning.json
lwstune_header(
    name = "tuned",
    database = "tuning.json",
    tags = ["manual"],
)

cc_binary(
    name = "matvec_from_header",
    srcs = ["matvec_from_c.c"],
    linkopts = ["-l:libOpenCL.so.1"],
    local_defines = ["WITH_TUNED_HEADER"],
    tags = ["manual"],
    deps = [":tuned"],
)

# Likewise: lwstune tune functions/fir.json --db fir_tuning.json
lwstune_header(
    name = "tuned_fir",
    srcs = ["functions/fir.cc"],
    database = "fir_tuning.json",
    suites = ["functions/fir.json"],
    tags = ["manual"],
)

cc_binary(
    name = "filter",
    srcs = ["functions/filter.c"],
    tags = ["manual"],
    deps = [":tuned_fir"],
)
