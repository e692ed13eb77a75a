# shellcheck shell=bash
# Sourced by tools/with-bazel.

# offline_modules BAZEL FOLDER
# Makes in FOLDER a stand-in for each module that Bazel 8 or 9 would fetch for itself, and prints the
# lines of a .bazelrc that use them. Most are empty, since nothing here loads them.
offline_modules() {
  local name
  rm -rf "$2"
  mkdir -p "$2/rules_cc/cc" "$2/rules_shell/shell" "$2/rules_license/rules" "$2/empty-registry"
  # Bazel's executable is also a zip file, which holds the real `platforms`.
  unzip -q "$1" 'platforms/*' -d "$2"
  for name in $(unzip -p "$1" embedded_tools/MODULE.bazel |
    sed -n '/repo_name = None/!s/^bazel_dep(name = "\([^"]*\)".*/\1/p'); do
    mkdir -p "$2/$name"
    echo "module(name = '$name')" > "$2/$name/MODULE.bazel"
    echo "common --override_module='$name=$2/$name'"
  done
  cat >> "$2/platforms/MODULE.bazel" << 'END'
bazel_dep(name = "rules_license")
use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")
END
  touch "$2/rules_cc/cc/BUILD" "$2/rules_shell/shell/BUILD" "$2/rules_license/rules/BUILD"
  cp tools/offline/cc.bzl "$2/rules_cc/cc/defs.bzl"
  echo 'def sh_binary(**attrs): native.filegroup(**attrs)' > "$2/rules_shell/shell/sh_binary.bzl"
  echo 'def license(name, **attrs): native.filegroup(name = name)' > "$2/rules_license/rules/license.bzl"
  echo "common '--registry=file://$2/empty-registry' --lockfile_mode=off --check_direct_dependencies=off"
  echo "common --incompatible_autoload_externally="
}
