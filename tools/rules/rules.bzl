"""The project's C++ rules: rules_cc with its options, and text files as string literals."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    "-Wno-psabi",
]

def library(name, copts = [], **attrs):
    cc_library(name = name, copts = _COPTS + copts, **attrs)

def program(name, copts = [], **attrs):
    cc_binary(name = name, copts = _COPTS + copts, **attrs)

def test(name, deps = [], **attrs):
    # Test bodies are large and run once, so optimising them only costs time.
    cc_test(name = name, copts = _COPTS + ["-O0"], deps = deps + ["//third_party:gtest"], **attrs)

def embedded(name, srcs, **attrs):
    """Makes FILE.inc, a string literal that holds FILE, for each of `srcs`.

    Args:
      name: the library to depend on.
      srcs: text files in this package.
      **attrs: passed to the library.
    """
    for src in srcs:
        native.genrule(
            name = "embed_" + src.replace("/", "_"),
            srcs = [src],
            outs = [src + ".inc"],
            cmd = "{ printf 'R\"embedded('; cat $<; echo ')embedded\"'; } > $@",
            tags = ["embedded"],
        )
    cc_library(name = name, textual_hdrs = [src + ".inc" for src in srcs], **attrs)
