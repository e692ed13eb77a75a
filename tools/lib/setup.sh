# shellcheck shell=bash
# Sourced by the scripts in tools/. It moves to the top of the tree.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

BUILD_PACKAGES=(
  g++ bazel-bootstrap bazel-rules-cc bazel-rules-java bazel-skylib
  libbenchmark-dev libcli11-dev libfmt-dev libhwy-dev libmuparser-dev libpthreadpool-dev libre2-dev
  libboost-math-dev libxxhash-dev nlohmann-json3-dev rapidjson-dev
  opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd
)
# shellcheck disable=SC2034  # for the scripts that source this
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" libgmock-dev libgtest-dev nettle-dev oclgrind python3)
# shellcheck disable=SC2034
SYSTEM_TEST_PACKAGES=(chromium openssh-client openssh-server parallel)

is_debian_12() { grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
need() {
  if ! is_debian_12; then
    echo "This is not Debian 12, so nothing is installed for you. You need Bazel 4.2 to 7," >&2
    echo "GCC 12 or later, and your distribution's counterparts of these Debian packages:" >&2
    printf '%s\n' "$@" | grep -v '^bazel-' | xargs -n 6 echo ' ' >&2
    command -v "${BAZEL:-bazel}" > /dev/null || exit 2
    return
  fi
  local package missing=()
  for package; do
    if [[ $package = bazel-bootstrap && -n ${BAZEL:-} ]]; then continue; fi
    dpkg-query -W -f '${Status}' "$package" 2> /dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Runs a Bazel command with Debian's Bazel, or with the one that BAZEL names.
run_bazel() {
  local bazel=${BAZEL:-bazel} startup=() options=()
  if [[ -z ${BAZEL:-} ]] && is_debian_12; then bazel=/usr/bin/bazel; fi
  case $("$bazel" --version) in
    'bazel 7.'*) startup=(--nosystem_rc) options=(--config=bazel7) ;;
    'bazel '[56].*) startup=(--nosystem_rc) ;;
  esac
  if [ -n "${OUTPUT_BASE:-}" ]; then
    # A second configuration keeps a cache of its own, and leaves the bazel-* links alone.
    startup+=("--output_base=$OUTPUT_BASE" --max_idle_secs=15)
    options+=(--symlink_prefix=/ --experimental_convenience_symlinks=ignore)
  fi
  "$bazel" "${startup[@]}" "$1" "${options[@]}" "${@:2}"
}
