filegroup(
    name = "nothing",
    visibility = ["//visibility:public"],
)

config_setting(
    name = "optimized",
    values = {"compilation_mode": "opt"},
    visibility = ["//:__subpackages__"],
)
