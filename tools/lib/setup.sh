# shellcheck shell=bash
# Sourced by the scripts in tools/. It moves to the top of the tree.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
source tools/lib/rusticl.sh
source tools/lib/tuning_schemas.sh

BUILD_PACKAGES=(
  g++ bazel-bootstrap bazel-rules-cc bazel-rules-java bazel-skylib
  libbenchmark-dev libcli11-dev libcsv-dev libfmt-dev libhwy-dev libpthreadpool-dev libre2-dev
  libboost-math-dev libxxhash-dev nlohmann-json3-dev rapidjson-dev zlib1g-dev
  opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd
)
# shellcheck disable=SC2034  # for the scripts that source this
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" git libgmock-dev libgtest-dev nettle-dev python3)

# The files of the tree that match, without those that git ignores.
files() { git ls-files --cached --others --exclude-standard -- "$@"; }

# A build by pip sets LWSTUNE_NO_SUDO: nobody expects pip to become root, and it would hide the prompt.
may_be_root() { [[ $(id -u) = 0 || -z ${LWSTUNE_NO_SUDO:-} ]]; }
as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else may_be_root && sudo "$@"; fi
}

has_apt() { command -v apt-get > /dev/null && command -v dpkg-query > /dev/null; }
is_installed() { [[ $(dpkg-query -W -f '${Status}' "$1" 2> /dev/null) = *'ok installed'* ]]; }
is_offered() { [[ $(LC_ALL=C apt-cache policy "$1" 2> /dev/null) = *'Candidate: '[0-9]* ]]; }
is_tested_debian() { grep -qsxE 'VERSION_CODENAME=(bookworm|trixie)' /etc/os-release; }
may_install() { [ -z "${LWSTUNE_NO_INSTALL:-}" ] && has_apt; }

# Installs those of the named packages that apt has.
install_offered() {
  local package offered=()
  # One broken source fails the update, though the others may have all that is needed.
  as_root apt-get update -qq || true
  for package; do
    if is_offered "$package"; then offered+=("$package"); fi
  done
  [ ${#offered[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${offered[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${offered[@]}" >&2
}

# Installs those of the named Debian packages that are missing, or names them and stops.
need() {
  local package missing=() lacking=()
  if ! may_install; then
    if [ -z "${LWSTUNE_NO_INSTALL:-}" ]; then
      echo "This system has no apt-get, so nothing is installed for you. You need Bazel 4.2 to 9," >&2
      echo "GCC 12 or later, and your distribution's counterparts of these Debian packages:" >&2
      printf '%s\n' "$@" | grep -v '^bazel-' | xargs -n 6 echo ' ' >&2
    fi
    if command -v "${BAZEL:-bazel}" > /dev/null; then return; fi
    echo "There is no '${BAZEL:-bazel}'. Put Bazel on your PATH, or name it in BAZEL." >&2
    exit 2
  fi
  for package; do
    if [[ $package = bazel-bootstrap && -n ${BAZEL:-} ]]; then continue; fi
    # Elsewhere a Bazel that is already there is a safer choice than the distribution's.
    if [[ $package = bazel-* ]] && ! is_tested_debian && command -v "${BAZEL:-bazel}" > /dev/null; then continue; fi
    is_installed "$package" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if may_be_root; then install_offered "${missing[@]}" || true; fi
  for package in "${missing[@]}"; do
    is_installed "$package" || lacking+=("$package")
  done
  [ ${#lacking[@]} -gt 0 ] || return 0
  if may_be_root; then
    echo "apt-get could not install: ${lacking[*]}" >&2
  else
    echo "Some packages are missing. Install them as root, and run this again:" >&2
    echo "  apt-get install --no-install-recommends ${lacking[*]}" >&2
  fi
  if [[ ${lacking[*]} = *bazel-* ]]; then
    echo "Any Bazel from 4.2 to 9 will do for the bazel-* packages: name it in BAZEL." >&2
  fi
  echo "If you get them another way, run this again with LWSTUNE_NO_INSTALL=1." >&2
  exit 2
}

# run_tests PATTERN [BAZEL_OPTION...]
# A test that is tagged needs-PROGRAM gets the package of that name, or is skipped where there is
# none. With LWSTUNE_SKIP_NOTHING set, that is a failure. needs-rusticl gets that driver's path, in
# LWSTUNE_RUSTICL, and needs-tuning-schemas their folder, in LWSTUNE_TUNING_SCHEMAS.
run_tests() {
  local tools tool rusticl schemas filters='' skipped=()
  tools=$(run_bazel query --noshow_progress --output=build "attr(tags, needs-, tests($1))" |
    sed -n 's/.*"needs-\([^"]*\)".*/\1/p' | sort -u)
  for tool in $tools; do
    if command -v "$tool" > /dev/null; then continue; fi
    # Lists that have dpkg but not the tool are taken at their word, which spares a sudo each time.
    if [ "$tool" = rusticl ]; then
      if may_install && [ -z "$(apt-cache madison dpkg)" ]; then install_offered || true; fi
      if rusticl=$(find_rusticl); then
        set -- "$1" "--test_env=LWSTUNE_RUSTICL=$rusticl" "${@:2}"
        continue
      fi
    elif [ "$tool" = tuning-schemas ]; then
      if schemas=$(find_tuning_schemas); then
        set -- "$1" "--test_env=LWSTUNE_TUNING_SCHEMAS=$schemas" "${@:2}"
        continue
      fi
    elif may_install && { is_offered "$tool" || [ -z "$(apt-cache madison dpkg)" ]; }; then
      install_offered "$tool" || true
    fi
    if command -v "$tool" > /dev/null; then continue; fi
    filters+=,-needs-$tool
    skipped+=("$(run_bazel query --noshow_progress "attr(tags, 'needs-${tool}[],]', tests($1))" |
      sed "s/\$/ SKIPPED: this system has no $tool/")")
  done
  if [ -z "$filters" ]; then
    run_bazel test "$@"
    return
  fi
  local status=2
  if [ -n "${LWSTUNE_SKIP_NOTHING:-}" ]; then
    echo "LWSTUNE_SKIP_NOTHING is set, and these cannot run:" >&2
  else
    run_bazel test "--test_tag_filters=${filters#,}" "$@" && status=0 || status=$?
  fi
  printf '%s\n' "${skipped[@]}" >&2
  return $status
}

# Runs a Bazel command with the Bazel that BAZEL names, or else Debian's, or else the one on PATH.
run_bazel() {
  local bazel=${BAZEL:-bazel} startup=() options=()
  if [[ -z ${BAZEL:-} ]] && is_tested_debian && is_installed bazel-bootstrap; then bazel=/usr/bin/bazel; fi
  if [[ $("$bazel" --version) = 'bazel 7.'* ]]; then options=(--config=bazel7); fi
  # Debian's system-wide settings suit only its own Bazel.
  if is_installed bazel-bootstrap && ! [ "$(command -v "$bazel")" -ef /usr/bin/bazel ]; then
    startup=(--nosystem_rc)
  fi
  if [ -n "${OUTPUT_BASE:-}" ]; then
    # A second configuration keeps a cache of its own, and leaves the bazel-* links alone.
    startup+=("--output_base=$OUTPUT_BASE" --max_idle_secs=15)
    if [[ $1 != query && $1 != shutdown ]]; then options+=(--symlink_prefix=/ --experimental_convenience_symlinks=ignore); fi
  fi
  "$bazel" "${startup[@]}" "$1" "${options[@]}" "${@:2}"
}
