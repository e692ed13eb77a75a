filegroup(
    name = "nothing",
    visibility = ["//visibility:public"],
)
