"""Compiles a tuning database into a program."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def lwstune_header(name, database, header = None, suites = [], srcs = [], linkopts = [], program = Label("//cli:lwstune"), **kwargs):
    """A cc_library that gives a database as one C header.

    Args:
      name: the library's name.
      database: the tuning database.
      header: the name to include. By default it is NAME.h.
      suites: those of the database's functions, whose chosen builds are then linked too.
      srcs: every other file that those suites name or include.
      linkopts: what their functions need, such as -fopenmp.
      program: the lwstune that exports it. An installed one spares the build.
      **kwargs: go to the cc_library.
    """
    out = "%s.include/%s" % (name, header or name + ".h")
    objects = [name + ".o"] if suites else []
    command = "$(execpath %s) db export $(execpath %s) --format c --out $(execpath %s)" % (program, database, out)
    if suites:
        command += " --object $(execpath %s) --compiler $(CC) --suite " % objects[0]
        command += " ".join(["$(execpath %s)" % suite for suite in suites])
    native.genrule(
        name = name + "_export",
        srcs = [database] + suites + srcs,
        outs = [out] + objects,
        toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"] if suites else [],
        tools = [program],
        tags = kwargs.get("tags"),
        cmd = command,
    )
    cc_library(
        name = name,
        srcs = objects,
        hdrs = [out],
        includes = [name + ".include"],
        linkopts = linkopts + (["-lstdc++"] if suites else []) + ["-lm"],
        **kwargs
    )
