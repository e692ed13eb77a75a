load("//tools/rules:rules.bzl", "embedded")

# The built-in ops' searches start from these.
embedded(
    name = "databases",
    srcs = [
        "nvidia-h100/large.db.json",
        "nvidia-h100/networks.db.json",
        "xeon-skylake-2-cores/large.db.json",
    ],
    visibility = ["//tuner/case:__pkg__"],
)
