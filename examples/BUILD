load("@rules_cc//cc:defs.bzl", "cc_binary")

package(default_visibility = ["//tests:__subpackages__"])

cc_binary(
    name = "tuned_op",
    srcs = ["tuned_op.cc"],
    copts = ["-std=c++17"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:runtime"],
)

cc_binary(
    name = "saxpy_from_c",
    srcs = ["saxpy_from_c.c"],
    copts = ["-std=c99"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:launch"],
)

cc_binary(
    name = "sum_from_c",
    srcs = ["sum_from_c.c"],
    copts = ["-std=c99"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:launch"],
)

cc_binary(
    name = "matvec",
    srcs = ["matvec.cc"],
    copts = ["-std=c++17"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:launch"],
)

cc_binary(
    name = "matvec_from_library",
    srcs = ["matvec_from_c.c"],
    copts = ["-std=c99"],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:launch"],
)

exports_files(["matvec_from_c.c"])

filegroup(
    name = "functions",
    srcs = glob(["functions/*"]) + ["cmake/CMakeLists.txt"],
)

filegroup(
    name = "kernels",
    srcs = glob(["kernels/*"]),
)

filegroup(
    name = "programs",
    srcs = glob(["programs/*"]),
)
