load("//tools/rules:rules.bzl", "library")

package(default_visibility = ["//:capture_and_above"])

# It is linked into other people's processes, so it depends on no library.
library(
    name = "journal",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-fvisibility=hidden"],
)
