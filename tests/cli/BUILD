exports_files(
    [
        "harness.py",
        "python.sh",
    ],
    visibility = ["//tests:__subpackages__"],
)

[
    sh_test(
        name = name,
        srcs = ["python.sh"],
        args = ["$(location %s.py)" % name],
        data = [
            "harness.py",
            name + ".py",
            "//cli:lwstune",
            "//examples:kernels",
            "//examples:saxpy_from_c",
            "//examples:tuned_op",
            "//tests:data",
            "//tests/fake_driver:libfake_opencl.so",
            "//tests/fake_driver:libmany_cores.so",
        ],
        # One build for each kernel, not one for each local size.
        env = {"POCL_WORK_GROUP_SPECIALIZATION": "0"},
    )
    for name in [
        "commands_test",
        "compilers_test",
        "examples_test",
        "faults_test",
        "host_test",
        "own_kernels_test",
        "regressions_test",
    ]
]
