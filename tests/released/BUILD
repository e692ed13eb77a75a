"""Each folder is a release, and gets all of these tests."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("//tools/rules:script_test.bzl", "script_test")

RELEASES = [path.split("/")[0] for path in glob(["*/calls.json"])]

# RELEASE/programs/PACKAGE/TARGET.cc, or .c, is linked with //PACKAGE:TARGET alone.
PROGRAMS = {
    path: (
        path.split("/")[0],
        "//%s:%s" % tuple(path.split("/", 2)[2].split(".")[0].rsplit("/", 1)),
    )
    for path in glob([
        "*/programs/**/*.c",
        "*/programs/**/*.cc",
    ])
}

LABELS = sorted({label: True for _, label in PROGRAMS.values()}) + ["//cli:lwstune"]

# One build for each kernel, not one for each local size.
ENV = {"POCL_WORK_GROUP_SPECIALIZATION": "0"}

[
    filegroup(
        name = release + "_files",
        srcs = glob([release + "/**"]),
        visibility = ["//tests/fuzz:__pkg__"],
    )
    for release in RELEASES
]

[
    cc_test(
        name = path.replace("/programs", "").replace("/", "_").replace(".c", "_c") + "_test",
        srcs = [path] + glob(["*/programs/*.h"]),
        args = [package_name() + "/" + release],
        copts = [
            "-std=c99" if path.endswith(".c") else "-std=c++20",
            "-O0",
        ],
        data = [release + "_files"],
        env = ENV,
        linkopts = [] if label == "//tuner:lookup" else ["-l:libOpenCL.so.1"],
        deps = [label],
    )
    for path, (release, label) in PROGRAMS.items()
]

# The tests may see private targets too, so linking does not show that a label is public.
genquery(
    name = "public_labels",
    expression = "attr(visibility, '//visibility:public', set(%s))" % " ".join(LABELS),
    scope = LABELS,
)

cc_binary(
    name = "configure",
    testonly = True,
    srcs = ["configure.cc"],
    copts = [
        "-std=c++20",
        "-O0",
    ],
    linkopts = ["-l:libOpenCL.so.1"],
    deps = ["//tuner:runtime"],
)

[
    script_test(
        name = "%s_%s" % (release, name),
        src = "//tests/cli:python.sh",
        args = ["$(location %s.py)" % name],
        data = data + [
            "release.py",
            name + ".py",
            release + "_files",
            "//cli:lwstune",
            "//tests:data",
            "//tests/capture:opencl.py",
            "//tests/cli:harness.py",
            "//tests/fake_driver:libfake_opencl.so",
        ],
        env = dict(
            ENV,
            PYTHONPATH = "tests/cli",
            RELEASE = release,
        ),
    )
    for release in RELEASES
    for name, data in {
        "commands_test": glob(["*/calls.json"]),
        "files_test": [
            ":configure",
            "//kernels/cpu:sources_files",
            "//kernels/im2col:sources_files",
            "//kernels/opencl:sources_files",
            "//kernels/permute:sources_files",
        ],
        "linking_test": [":public_labels"],
    }.items()
]
