"""The labels that applications depend on. docs/library.md says what each gives."""

alias(
    name = "lookup",
    actual = "//runtime/database",
    visibility = ["//visibility:public"],
)

alias(
    name = "launch",
    actual = "//runtime/launch",
    visibility = ["//visibility:public"],
)

alias(
    name = "runtime",
    actual = "//runtime/ops",
    visibility = ["//visibility:public"],
)

alias(
    name = "autotune",
    actual = "//tuner/in_process",
    visibility = ["//visibility:public"],
)
