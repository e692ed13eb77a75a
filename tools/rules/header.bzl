"""Compiles a tuning database into a program."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def lwstune_header(name, database, header = None, program = Label("//cli:lwstune"), **kwargs):
    """A cc_library that gives a database as one C header.

    Args:
      name: the library's name.
      database: the tuning database.
      header: the name to include. By default it is NAME.h.
      program: the lwstune that exports it. An installed one spares the build.
      **kwargs: go to the cc_library.
    """
    out = "%s.include/%s" % (name, header or name + ".h")
    native.genrule(
        name = name + "_export",
        srcs = [database],
        outs = [out],
        tools = [program],
        tags = kwargs.get("tags"),
        cmd = "$(execpath %s) db export $< --format c --out $@" % program,
    )
    cc_library(
        name = name,
        hdrs = [out],
        includes = [name + ".include"],
        linkopts = ["-lm"],
        **kwargs
    )
