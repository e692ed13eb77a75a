load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:workloads_and_above"])

# Apart from //workloads/landscape, so that an application that tunes in its process needs no zlib.
library(
    name = "formats",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:gzip",
        "//base:io",
        "//base:rapidjson_allocator",
        "//base:version",
        "//runtime/database",
        "//workloads",
        "//workloads/landscape",
    ],
)
