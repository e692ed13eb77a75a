load("//tools/rules:script_test.bzl", "script_test")

# These need servers or a browser, so only tools/test-system runs them.
TESTS = {
    "boards_test": "sshd.py",
    "report_test": "browser.py",
}

[
    script_test(
        name = name,
        timeout = "long",
        src = "//tests/cli:python.sh",
        args = ["$(location %s.py)" % name],
        data = [
            name + ".py",
            helper,
            "//cli:lwstune",
            "//examples:kernels",
            "//tests:data",
            "//tests/cli:harness.py",
            "//tests/cli:t1_problems.py",
            "//tests/fake_driver:libfake_opencl.so",
            "//tests/fake_driver:libslow_board.so",
        ],
        env = {"PYTHONPATH": "tests/cli"},
        tags = [
            "local",
            "manual",
        ] + (["needs-chromium"] if helper == "browser.py" else []),
    )
    for name, helper in TESTS.items()
]

test_suite(
    name = "system",
    tags = ["manual"],
    tests = TESTS.keys(),
)
