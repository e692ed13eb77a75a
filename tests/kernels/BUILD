load("//tools/rules:rules.bzl", "test")
load("//tools/rules:script_test.bzl", "script_test")

test(
    name = "cpu_variants_test",
    srcs = ["cpu_variants_test.cc"],
    deps = [
        "//tests:allocations",
        "//tests:cases",
    ],
)

test(
    name = "opencl_variants_test",
    timeout = "long",
    srcs = ["opencl_variants_test.cc"],
    env = {
        # Users would see a compiler's warnings among their own output.
        "POCL_EXTRA_BUILD_FLAGS": "-Werror",
        # One build for each kernel, not one for each local size.
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
    },
    shard_count = 2,
    deps = ["//tests:cases"],
)

script_test(
    name = "oclgrind_test",
    timeout = "long",
    src = "under_oclgrind.sh",
    args = ["$(location :opencl_variants_test)"],
    data = [":opencl_variants_test"],
    tags = ["needs-oclgrind"],
)

test(
    name = "ops_test",
    srcs = ["ops_test.cc"],
    deps = ["//tests:cases"],
)
