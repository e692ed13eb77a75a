# shellcheck shell=bash
# Sourced after setup.sh by the scripts that need the wheel.

# build_wheel [BAZEL_OPTION...]: builds it into dist/ as pip does for a git URL, and prints its path.
build_wheel() {
  local wheel
  wheel="dist/lwstune-$(cat VERSION)-py3-none-*_$(uname -m).whl"
  # shellcheck disable=SC2086  # its tag depends on the system
  rm -f $wheel
  python3 -m pip --version &> /dev/null || need python3-pip
  # The hook takes a tree without this link for a clone of pip's, and keeps nothing that it builds there.
  [ -L bazel-bin ] || run_bazel build //cli:lwstune "$@"
  LWSTUNE_BAZEL_OPTIONS=${*@Q} python3 -m pip wheel -q --disable-pip-version-check --no-deps -w dist . >&2
  compgen -G "$wheel"
}
