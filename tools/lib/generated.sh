# shellcheck shell=bash
# Sourced after setup.sh by the scripts that run a compiler without Bazel.

# Makes the sources that Bazel generates, under bazel-bin, and prints their labels.
build_generated() {
  local labels
  mapfile -t labels < <(run_bazel query --noshow_progress 'attr(tags, generated, //...)')
  run_bazel build --noshow_progress --show_result=0 "${labels[@]}" >&2 || return
  printf '%s\n' "${labels[@]}"
}

# Prints the C files that compile as they are. The example of functions needs a header that is exported from a database.
c_files() { files '*.c' ':!examples/functions/filter.c'; }
