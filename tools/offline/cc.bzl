"""Stands in for rules_cc where Bazel's registry is out of reach. Only tools/with-bazel uses it.

Bazel 9 has no C++ rules of its own, and no distribution packages a rules_cc that has them. These
call GCC, and take only the attributes that this tree uses.
"""

_LibraryInfo = provider("What a library gives to those above it.", fields = ["headers", "includes", "inputs", "link"])

_MODES = {"dbg": ["-g"], "fastbuild": [], "opt": ["-O2", "-DNDEBUG"]}

def _gather(ctx, field, own):
    return depset(own, transitive = [getattr(dep[_LibraryInfo], field) for dep in ctx.attr.deps], order = "topological")

def _expand(ctx, attribute):
    targets = getattr(ctx.attr, "additional_linker_inputs", [])
    return [ctx.expand_make_variables(attribute, ctx.expand_location(word, targets), {}) for word in getattr(ctx.attr, attribute)]

def _run(ctx, program, arguments, inputs, output):
    ctx.actions.run(
        executable = program,
        arguments = arguments,
        inputs = inputs,
        outputs = [output],
        use_default_shell_env = True,
    )

def _compile(ctx, public_headers):
    sources = [file for file in ctx.files.srcs if file.extension in ["c", "cc"]]
    headers = _gather(ctx, "headers", public_headers + [file for file in ctx.files.srcs if file not in sources])
    roots = [top + "/" + ctx.label.workspace_root for top in [".", ctx.bin_dir.path]]
    includes = _gather(ctx, "includes", ["-iquote" + root for root in roots] + [
        "-isystem%s/%s/%s" % (root, ctx.label.package, folder)
        for root in roots
        for folder in ctx.attr.includes
    ])
    options = _MODES[ctx.var["COMPILATION_MODE"]] + ["-fPIC"] + includes.to_list()
    options += ctx.fragments.cpp.copts + _expand(ctx, "copts")
    objects = []
    for source in sources:
        output = ctx.actions.declare_file("_objs/%s/%d/%s.o" % (ctx.label.name, len(objects), source.basename))
        inputs = depset([source], transitive = [headers])
        _run(ctx, ctx.var.get("cc", "gcc"), options + ["-c", source.path, "-o", output.path], inputs, output)
        objects.append(output)
    return headers, includes, objects

def _runfiles(ctx):
    below = [target[DefaultInfo].default_runfiles for target in ctx.attr.data + ctx.attr.deps]
    return ctx.runfiles(ctx.files.data).merge_all(below)

def _library_impl(ctx):
    headers, includes, objects = _compile(ctx, ctx.files.hdrs + ctx.files.textual_hdrs)
    files = objects
    if objects and not ctx.attr.alwayslink:
        files = [ctx.actions.declare_file("lib%s.a" % ctx.label.name)]
        _run(ctx, "ar", ["qcsD"] + [file.path for file in files + objects], objects, files[0])
    link = _gather(ctx, "link", [tuple([file.path for file in files] + _expand(ctx, "linkopts"))])
    return [
        DefaultInfo(files = depset(files), runfiles = _runfiles(ctx)),
        OutputGroupInfo(compilation_outputs = objects),
        _LibraryInfo(headers = headers, includes = includes, inputs = _gather(ctx, "inputs", files), link = link),
    ]

def _program_impl(ctx):
    _, _, objects = _compile(ctx, [])
    output = ctx.actions.declare_file(ctx.label.name)
    arguments = ["-o", output.path] + [file.path for file in objects] + (["-shared"] if ctx.attr.linkshared else [])
    arguments += [word for words in _gather(ctx, "link", []).to_list() for word in words]
    _run(ctx, ctx.var.get("cxx", "g++"), arguments + _expand(ctx, "linkopts") + ctx.fragments.cpp.linkopts, _gather(ctx, "inputs", objects + ctx.files.additional_linker_inputs), output)
    return [DefaultInfo(executable = output, runfiles = _runfiles(ctx)), RunEnvironmentInfo(ctx.attr.env)]

_COMMON = {
    "copts": attr.string_list(),
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(providers = [_LibraryInfo]),
    "includes": attr.string_list(),
    "linkopts": attr.string_list(),
    "srcs": attr.label_list(allow_files = True),
}
_LIBRARY = {
    "alwayslink": attr.bool(),
    "hdrs": attr.label_list(allow_files = True),
    "textual_hdrs": attr.label_list(allow_files = True),
}
_PROGRAM = {
    "additional_linker_inputs": attr.label_list(allow_files = True),
    "env": attr.string_dict(),
    "linkshared": attr.bool(),
}

cc_library = rule(_library_impl, attrs = _COMMON | _LIBRARY, fragments = ["cpp"])
cc_binary = rule(_program_impl, attrs = _COMMON | _PROGRAM, fragments = ["cpp"], executable = True)
cc_test = rule(_program_impl, attrs = _COMMON | _PROGRAM, fragments = ["cpp"], test = True)
