load("//tools/rules:script_test.bzl", "script_test")

# These need servers or a browser, so only tools/test-system runs them.
TESTS = {
    "boards_test": [
        "sshd.py",
        "//tests/cli:repository.py",
    ],
    "function_boards_test": [
        "boards_test.py",
        "sshd.py",
        "//tests/cli:repository.py",
    ],
    "report_test": ["browser.py"],
}

[
    script_test(
        name = name,
        timeout = "long",
        src = "//tests/cli:python.sh",
        args = ["$(location %s.py)" % name],
        data = helpers + [
            name + ".py",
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
        ] + (["needs-chromium"] if "browser.py" in helpers else []),
    )
    for name, helpers in TESTS.items()
]

test_suite(
    name = "system",
    tags = ["manual"],
    tests = TESTS.keys(),
)
