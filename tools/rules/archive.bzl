"""One static library from many."""

_ObjectsInfo = provider("What a library and all below it compile to.", fields = ["files"])

# CcInfo would say the same, but no one way to name it works from Bazel 4 to 9.
def _objects_impl(target, ctx):
    own = getattr(target[OutputGroupInfo], "compilation_outputs", depset())
    below = [dep[_ObjectsInfo].files for dep in getattr(ctx.rule.attr, "deps", [])]
    return [_ObjectsInfo(files = depset(transitive = below + [own], order = "postorder"))]

_objects = aspect(_objects_impl, attr_aspects = ["deps"])

def _static_archive_impl(ctx):
    # The lowest layers first, since a linker takes the first object that has an inline function.
    compiled = depset(transitive = [dep[_ObjectsInfo].files for dep in ctx.attr.deps], order = "postorder")
    objects = [file for file in compiled.to_list() if file.extension == "o"]

    # Appended, not replaced, since two objects may have one name.
    ctx.actions.run_shell(
        inputs = objects,
        outputs = [ctx.outputs.out],
        command = 'ar qcsD "$@"',
        arguments = [file.path for file in [ctx.outputs.out] + objects],
        use_default_shell_env = True,
    )

static_archive = rule(
    _static_archive_impl,
    attrs = {
        "deps": attr.label_list(aspects = [_objects]),
        "out": attr.output(mandatory = True),
    },
)
