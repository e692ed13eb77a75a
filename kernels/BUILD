load("//tools/rules:rules.bzl", "library")

# Each is a folder here.
OPS = [
    "channel_shuffle",
    "convert_fc_weights",
    "flatten",
    "flip_weights",
    "im2col",
    "permute",
]

genrule(
    name = "op_list",
    outs = ["op_list.inc"],
    cmd = "echo '#define LWSTUNE_OPS(X) %s' > $@" % " ".join(["X(%s)" % op for op in OPS]),
    tags = ["generated"],
)

# The ops, for applications: lwstune/ops.h, opencl.h, cpu.h and weights.h.
library(
    name = "kernels",
    srcs = glob(["*.cc"]) + ["op_list.inc"],
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = ["//kernels/op"] + ["//kernels/" + op for op in OPS],
)
