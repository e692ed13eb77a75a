"""Bazel's rule sets, from the distribution's packages, so that a build needs no network."""

_SHARE = "/usr/share/bazel"

def _find_impl(ctx):
    found = all([ctx.path(_SHARE + path).exists for path in ["/rules/cc", "/rules/java", "/tools/skylib"]])
    ctx.file("BUILD")
    ctx.file("found.bzl", "HAS_SYSTEM_RULES = %s\n" % found)

find_system_rules = repository_rule(_find_impl, local = True)

def _rules_cc_impl(ctx):
    copied = ctx.execute(["cp", "-RL", _SHARE + "/rules/cc/.", "."])
    if copied.return_code != 0:
        fail(copied.stderr)

    # These load use_cpp_toolchain, which Debian's own Bazel 4 lacks.
    for name in ["cc_flags_supplier.bzl", "compiler_flag.bzl"]:
        path = "cc/private/rules_impl/" + name
        text = ctx.read(path).replace(', "use_cpp_toolchain"', "")
        ctx.file(path, text.replace("use_cpp_toolchain()", '["@bazel_tools//tools/cpp:toolchain_type"]'))

_rules_cc = repository_rule(_rules_cc_impl, local = True)

def _rules_python_impl(ctx):
    ctx.file("WORKSPACE")
    ctx.file("BUILD")
    ctx.file("python/BUILD")
    ctx.file("python/defs.bzl", "".join([
        "def {0}(**attrs):\n    native.{0}(**attrs)\n".format(rule)
        for rule in ["py_binary", "py_library", "py_runtime", "py_test"]
    ]))

# Bazel 7's own tools load rules_python. Nothing here is built with it.
_rules_python = repository_rule(_rules_python_impl)

# buildifier: disable=unnamed-macro
def system_rules(found):
    """Declares the rule sets in place of the ones that Bazel would download.

    Args:
      found: whether the distribution has them. If not, Bazel is left to its own.
    """
    if not found:
        return
    _rules_cc(name = "rules_cc")
    _rules_python(name = "rules_python")
    native.local_repository(name = "rules_java", path = _SHARE + "/rules/java")
    native.local_repository(name = "bazel_skylib", path = _SHARE + "/tools/skylib")
