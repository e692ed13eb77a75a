load("//tools/rules:script_test.bzl", "script_test")

exports_files(
    [
        "harness.py",
        "python.sh",
        "repository.py",
        "t1_problems.py",
    ],
    visibility = ["//tests:__subpackages__"],
)

[
    script_test(
        name = name,
        src = "python.sh",
        args = ["$(location %s.py)" % name],
        data = [
            "harness.py",
            "repository.py",
            "results_files.py",
            "t1_problems.py",
            name + ".py",
            "//cli:lwstune",
            "//examples:functions",
            "//examples:kernels",
            "//examples:matvec",
            "//examples:matvec_from_c.c",
            "//examples:matvec_from_library",
            "//examples:saxpy_from_c",
            "//examples:sum_from_c",
            "//examples:tuned_op",
            "//packaging:lwstune-config.cmake",
            "//tests:data",
            "//tests/fake_driver:libfake_opencl.so",
            "//tests/fake_driver:liblittle_memory.so",
            "//tests/fake_driver:libmany_cores.so",
            "//tests/fake_driver:libsimulated_clock.so",
            "//tests/fake_driver:libunderstated_groups.so",
            "//tests/fake_driver:libunreported_local_memory.so",
        ] + (["//:docs/regressions.md"] if name == "against_commit_test" else []),
        # One build for each kernel, not one for each local size.
        env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
        tags = {
            "function_shipping_test": ["needs-cmake"],
            "oclgrind_test": ["needs-oclgrind"],
            "rusticl_test": ["needs-rusticl"],
            "tuning_schemas_test": ["needs-tuning-schemas"],
        }.get(name, []),
    )
    for name in [file[:-len(".py")] for file in glob(["*_test.py"])]
]
