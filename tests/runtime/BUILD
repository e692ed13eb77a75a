load("//tools/rules:rules.bzl", "test")
load("//tools/rules:script_test.bzl", "script_test")

test(
    name = "database_test",
    srcs = ["database_test.cc"],
    deps = [
        "//formats/acl",
        "//tests:allocations",
        "//tests:cases",
    ],
)

test(
    name = "binaries_test",
    srcs = ["binaries_test.cc"],
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    deps = ["//tests:cases"],
)

test(
    name = "kernel_cache_test",
    srcs = ["kernel_cache_test.cc"],
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    deps = [
        "//formats/suite",
        "//tests:cases",
        "//tuner:launch",
    ],
)

test(
    name = "shipped_test",
    srcs = ["shipped_test.cc"],
    deps = [
        "//runtime/database",
        "//tests:cases",
    ],
)

test(
    name = "launch_test",
    srcs = ["launch_test.cc"],
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    deps = [
        "//formats/suite",
        "//tests:cases",
        "//tuner:launch",
    ],
)

test(
    name = "migration_test",
    srcs = ["migration_test.cc"],
    deps = [
        "//runtime/database",
        "//tests:cases",
    ],
)

test(
    name = "out_of_memory_test",
    srcs = ["out_of_memory_test.cc"],
    deps = [
        "//tests:cases",
        "//tuner:lookup",
    ],
)

test(
    name = "recipe_test",
    srcs = ["recipe_test.cc"],
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    deps = [
        "//runtime/database",
        "//tests:allocations",
        "//tests:cases",
        "//tuner:launch",
    ],
)

test(
    name = "selector_test",
    srcs = ["selector_test.cc"],
    env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    deps = [
        "//formats/suite",
        "//tests:allocations",
        "//tests:cases",
        "//tuner:launch",
    ],
)

test(
    name = "records_test",
    srcs = ["records_test.cc"],
    deps = [
        "//runtime/database",
        "//tests:allocations",
        "//tests:cases",
    ],
)

test(
    name = "source_hash_test",
    srcs = ["source_hash_test.cc"],
    deps = [
        "//tests:cases",
        "//tuner:lookup",
    ],
)

PUBLIC = [
    "autotune",
    "launch",
    "lookup",
    "runtime",
]

[
    genquery(
        name = name + ".libraries",
        expression = "kind(cc_library, deps(//tuner:%s))" % name,
        opts = ["--noimplicit_deps"],
        scope = ["//tuner:" + name],
    )
    for name in PUBLIC
]

script_test(
    name = "layers_test",
    src = "//tests/cli:python.sh",
    args = ["$(location layers_test.py)"],
    data = ["layers_test.py"] + [name + ".libraries" for name in PUBLIC],
)
