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
    libbenchmark-dev libbenchmark1debian libfmt-dev libfmt9 libgmock-dev libgtest-dev libhwy-dev
    libhwy1 libmuparser-dev libmuparser2v5 libnettle8 nettle-dev libpthreadpool-dev libpthreadpool0
    libre2-dev libre2-9
  )
  if ! grep -qsxF "${packages[*]}" "$root/complete"; then
    mkdir -p "$root/lists/partial"
    local apt=(apt-get -qq -o "APT::Architecture=$debian" -o "APT::Architectures=$debian"
      -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$root/lists" -o Dir::Cache="$root")
    "${apt[@]}" update
    (cd "$root" && "${apt[@]}" download "${packages[@]}")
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
