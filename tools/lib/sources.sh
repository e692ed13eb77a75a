# shellcheck shell=bash
# Sourced after setup.sh by the scripts that read the sources without Bazel's compiler.

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

# Prints each C++ file that is compiled. A library's files are the one unit that they are compiled as.
translation_units() {
  local generated units
  mapfile -t generated < <(run_bazel query --noshow_progress 'attr(tags, generated, //...)')
  run_bazel build --noshow_progress --show_result=0 "${generated[@]}" >&2
  mapfile -t units < <(printf '%s\n' "${generated[@]}" | sed -n 's|^//\(.*\):\(.*\)_unit$|bazel-bin/\1/\2.unit.cc|p')
  printf '%s\n' "${units[@]}"
  files '*.cc' | grep -vxFf <(cut -d '"' -f 2 "${units[@]}")
}
