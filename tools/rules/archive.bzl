"""One static library from many."""

def _static_archive_impl(ctx):
    linked = depset(transitive = [dep[CcInfo].linking_context.linker_inputs for dep in ctx.attr.deps])
    objects = [
        file
        for linker_input in linked.to_list()
        for library in linker_input.libraries
        for file in library.pic_objects or library.objects
    ]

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
        "deps": attr.label_list(providers = [CcInfo]),
        "out": attr.output(mandatory = True),
    },
)
