# shellcheck shell=bash
# Sourced after setup.sh by the scripts that build for another processor.

# Installs the cross compiler for aarch64 or x86_64, and unpacks Debian's libraries for it under
# build/, where their headers are the host's. Sets `libraries`, `cross_options` and OUTPUT_BASE.
prepare_cross() {
  local triple=$1-linux-gnu debian=amd64 package
  if [ "$1" = aarch64 ]; then debian=arm64; fi
  need "g++-${triple/_/-}" lld
  local root=$PWD/build/$debian-libraries
  local packages=(
    libbenchmark-dev libcsv-dev libfmt-dev libgmock-dev libgtest-dev libhwy-dev libpthreadpool-dev
    libre2-dev nettle-dev zlib1g-dev
  )
  if ! grep -qsxF "${packages[*]}" "$root/complete"; then
    mkdir -p "$root/lists/partial"
    local options=(-o "APT::Architecture=$debian" -o "APT::Architectures=$debian"
      -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$root/lists" -o Dir::Cache="$root"
      -o Dir::State::status=/dev/null) needed
    apt-get -qq "${options[@]}" update
    # Each release has its own names for the shared libraries, so apt is asked for them. The C and
    # C++ libraries come with the compiler.
    mapfile -t needed < <(LC_ALL=C apt-cache "${options[@]}" depends --important --recurse "${packages[@]}" |
      grep -E '^(lib|nettle|zlib)' | grep -vE '^lib(c6|c-|crypt|gcc|gomp|stdc\+\+|atomic)|:')
    (cd "$root" && apt-get -qq "${options[@]}" download "${needed[@]}")
    for package in "$root"/*.deb; do dpkg -x "$package" "$root"; done
    echo "${packages[*]}" > "$root/complete"
  fi
  libraries=$root/usr/lib/$triple
  # Bazel points the cross compiler at the host's linkers, and of those only lld links for any target.
  # shellcheck disable=SC2034  # for the scripts that source this
  cross_options=("--repo_env=CC=$triple-gcc" "--linkopt=-L$libraries" --linkopt=-fuse-ld=lld
    --spawn_strategy=local)
  export OUTPUT_BASE=$PWD/build/$debian
}
