"""A test that is a script. Bazel 9 has no sh_test of its own, and Debian 12 has no rules_shell."""

def _quoted(word):
    return "'%s'" % word.replace("'", "'\\''")

def _script_test_impl(ctx):
    words = ["%s=%s" % pair for pair in ctx.attr.env.items()] + [ctx.file.src.short_path]
    launcher = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(
        launcher,
        '#!/bin/sh\nexec env %s "$@"\n' % " ".join([_quoted(word) for word in words]),
        is_executable = True,
    )
    runfiles = ctx.runfiles([ctx.file.src] + ctx.files.data)
    for target in ctx.attr.data:
        runfiles = runfiles.merge(target[DefaultInfo].default_runfiles)
    return [DefaultInfo(executable = launcher, runfiles = runfiles)]

script_test = rule(
    _script_test_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "src": attr.label(allow_single_file = True, mandatory = True),
    },
    test = True,
)
