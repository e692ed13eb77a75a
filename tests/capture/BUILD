load("//tools/rules:rules.bzl", "program", "test")
load("//tools/rules:script_test.bzl", "script_test")

package(default_testonly = True)

exports_files(
    ["opencl.py"],
    visibility = ["//tests/released:__pkg__"],
)

test(
    name = "verdict_test",
    srcs = ["verdict_test.cc"],
    deps = ["//capture/analysis"],
)

program(
    name = "libspy_layer.so",
    srcs = ["spy_layer.cc"],
    linkshared = True,
)

[
    script_test(
        name = name,
        src = "//tests/cli:python.sh",
        args = ["$(location %s.py)" % name],
        data = [
            "libspy_layer.so",
            "opencl.py",
            "program_harness.py",
            name + ".py",
            "//cli:lwstune",
            "//examples:kernels",
            "//examples:saxpy_from_c",
            "//tests:data",
            "//tests/cli:harness.py",
        ] + glob(["unsafe_capture/**"]),
        env = {
            # One build for each kernel, not one for each local size.
            "POCL_WORK_GROUP_SPECIALIZATION": "0",
            "PYTHONPATH": "tests/cli",
        },
    )
    for name in [
        "apply_test",
        "capture_test",
        "privacy_test",
        "profile_test",
    ]
]

# tools/test-programs installs the programs, and runs it.
script_test(
    name = "real_programs_test",
    size = "large",
    src = "//tests/cli:python.sh",
    args = ["$(location real_programs_test.py)"],
    data = [
        "program_harness.py",
        "real_programs_test.py",
        "//cli:lwstune",
        "//examples:programs",
        "//tests:data",
        "//tests/cli:harness.py",
    ],
    env = {
        "POCL_WORK_GROUP_SPECIALIZATION": "0",
        "PYTHONPATH": "tests/cli",
    },
    tags = ["manual"],
)
