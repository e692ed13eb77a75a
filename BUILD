exports_files([
    "LICENSE",
    "VERSION",
    "docs/regressions.md",
])

# Imports run one way, up this list. Each layer's packages are visible to itself and those after it.
LAYERS = [
    "base",
    "spec",
    "backends",
    "kernels",
    "runtime",
    "workloads",
    "formats",
    "tuner",
    "bench",
    "analysis",
    "boards",
    "capture",
    "cli",
]

[
    package_group(
        name = layer + "_and_above",
        packages = ["//%s/..." % user for user in LAYERS[place:] + ["tests"]],
    )
    for place, layer in enumerate(LAYERS)
]
