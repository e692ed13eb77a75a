# shellcheck shell=bash
# Sourced by setup.sh.

# Prints the path of Mesa's rusticl driver, or fails. Installing Debian's package would register two
# drivers for every program on this system, so it is unpacked under build/. Only what it depends on
# is installed: Mesa looks for libclc and Clang's headers at fixed paths.
find_rusticl() {
  local root=$PWD/build/rusticl library package needed=()
  for library in /usr/lib{,64,/*-linux-*}/libRusticlOpenCL.so.1; do
    if [ -e "$library" ]; then echo "$library" && return; fi
  done
  if ! rusticl_in "$root" > /dev/null; then
    may_install || return
    for package in $(LC_ALL=C apt-cache depends --important mesa-opencl-icd 2> /dev/null |
      sed -n 's/^ *Depends: \([^<]*\)$/\1/p'); do
      # Each version of libclc would remove the others.
      if [[ $package = libclc-* && -e /usr/lib/clc/spirv64-mesa3d-.spv ]]; then continue; fi
      is_installed "$package" || needed+=("$package")
    done
    if [ ${#needed[@]} -gt 0 ]; then install_offered "${needed[@]}" || return; fi
    echo "Unpacking into $root: mesa-opencl-icd" >&2
    rm -rf "$root"
    mkdir -p "$root"
    (cd "$root" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download mesa-opencl-icd &&
      dpkg -x ./*.deb .) >&2 || return
  fi
  rusticl_in "$root"
}

# Prints the driver that was unpacked in a folder, if the system has all that it needs.
rusticl_in() {
  local found=("$1"/usr/lib/*/libRusticlOpenCL.so.1)
  [[ -e ${found[0]} && -e /usr/lib/clc/spirv64-mesa3d-.spv && $(ldd "${found[0]}") != *'not found'* ]] &&
    echo "${found[0]}"
}
