"""The project's C++ rules: rules_cc with its options, and text files as string literals."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    "-Wno-psabi",
]

def library(name, srcs = [], apart = [], copts = [], **attrs):
    """A library whose .cc files compile as one, since their headers take most of the time.

    Args:
      name: the library.
      srcs: its sources. Two of them may not use one name in their unnamed namespaces.
      apart: those of `srcs` that need a translation unit of their own.
      copts: added to the project's.
      **attrs: passed to the library.
    """
    if "-O1" in copts:
        # It is there to save time, which under the sanitizers it would double.
        copts = [option for option in copts if option != "-O1"] + select({
            str(Label("//tools/rules:optimized")): ["-O1"],
            "//conditions:default": [],
        })
    joined = [src for src in srcs if src.endswith(".cc") and src not in apart]
    if len(joined) < 2:
        cc_library(name = name, srcs = srcs, copts = _COPTS + copts, **attrs)
        return
    lines = ["'#include \"%s/%s\"'" % (native.package_name(), src) for src in joined]
    native.genrule(
        name = name + "_unit",
        outs = [name + ".unit.cc"],
        cmd = "printf '%%s\\n' %s > $@" % " ".join(lines),
        tags = ["generated"],
    )
    cc_library(
        name = name,
        srcs = [name + ".unit.cc"] + [src for src in srcs if src not in joined],
        textual_hdrs = joined,
        copts = _COPTS + copts,
        **attrs
    )

def program(name, copts = [], **attrs):
    cc_binary(name = name, copts = _COPTS + copts, **attrs)

def test(name, deps = [], **attrs):
    # Test bodies are large and run once, so optimising them only costs time.
    cc_test(name = name, copts = _COPTS + ["-O0"], deps = deps + ["//third_party:gtest"], **attrs)

def embedded(name, srcs, **attrs):
    """Makes FILE.inc, a string literal that holds FILE, for each of `srcs`.

    Args:
      name: the library to depend on. NAME_files has the files themselves, for tests.
      srcs: text files in this package.
      **attrs: passed to the library.
    """
    for src in srcs:
        native.genrule(
            name = "embed_" + src.replace("/", "_"),
            srcs = [src],
            outs = [src + ".inc"],
            cmd = "{ printf 'R\"embedded('; cat $<; echo ')embedded\"'; } > $@",
            tags = ["generated"],
        )
    cc_library(name = name, textual_hdrs = [src + ".inc" for src in srcs], **attrs)
    native.filegroup(name = name + "_files", srcs = srcs, visibility = ["//tests:__subpackages__"])
