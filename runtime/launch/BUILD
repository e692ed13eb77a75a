load("//tools/rules:rules.bzl", "library", "program")

package(default_visibility = ["//:runtime_and_above"])

# lwstune/kernel_cache.h and launch.h, and lwstune/c.h for C.
library(
    name = "launch",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//backends/opencl",
        "//base",
        "//base:io",
        "//include:headers",
        "//runtime/database",
        "//spec/kernel",
        "//spec/source",
        "//spec/values",
    ],
)

# lwstune/c.h for the Python package.
program(
    name = "liblwstune_c.so",
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-pthread",
        "-Wl,--as-needed,--gc-sections,-z,nodelete,-z,defs,--undefined=lwstune_get",
        "-Wl,--version-script,$(location exports.lds)",
        "-Wl,-rpath,$$ORIGIN",
    ],
    linkshared = True,
    deps = [":launch"],
)
