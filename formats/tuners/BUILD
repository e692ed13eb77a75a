load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:formats_and_above"])

# Apart from //formats/landscape, so that an application that tunes in its process needs no zlib.
library(
    name = "tuners",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O1"],
    deps = [
        "//base",
        "//base:io",
        "//base:rapidjson_allocator",
        "//base:read_text",
        "//base:version",
        "//formats/landscape",
        "//runtime/database",
        "//workloads",
        "//workloads/replay",
    ],
)
