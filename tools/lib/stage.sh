# shellcheck shell=bash
# Sourced after setup.sh by the scripts that put the program in an archive.

# copy_libraries PROGRAM COMPILER OWN RUNTIME [FOLDER]
# Copies the shared libraries that PROGRAM needs, from FOLDER or else from where COMPILER has them.
# The C and C++ libraries go to RUNTIME, unless that is empty, and the others to OWN.
copy_libraries() {
  local name source into
  for name in $(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
    case $name in
      ld-*) into=${4:+$4/ld.so} ;;
      libc.* | libm.* | libdl.* | libpthread.* | librt.* | libstdc++.* | libgcc_s.*) into=${4:+$4/$name} ;;
      *) into=$3/$name ;;
    esac
    if [[ -z $into || -e $into ]]; then continue; fi
    source=${5:-/nonexistent}/$name
    [ -e "$source" ] || source=$("$2" "-print-file-name=$name")
    install -D "$source" "$into"
    copy_libraries "$source" "${@:2}"
  done
}

# copy_own_libraries BAZEL_BIN STRIP FOLDER
# The stand-in has a folder of its own, so that lwstune itself never loads it.
copy_own_libraries() {
  local install=(install -D -m 644 -s "--strip-program=$2")
  "${install[@]}" "$1/runtime/launch/liblwstune_c.so" "$3/liblwstune_c.so"
  "${install[@]}" "$1/capture/library/liblwstune_layer.so" "$3/liblwstune_layer.so"
  "${install[@]}" "$1/capture/library/liblwstune_stand_in.so" "$3/stand-in/libOpenCL.so"
}

# Copies into a folder the notices of the libraries that are compiled in, and of the named packages.
copy_licences() {
  local package boost abseil=()
  install -D -m 644 LICENSE "$1/lwstune"
  has_apt || return 0
  boost=$(dpkg-query -S /usr/include/boost/version.hpp 2> /dev/null | cut -d : -f 1) || true
  # From 2023 on, RE2 brings Abseil with it.
  if [[ " ${*:2} " = *' libre2-dev '* ]] && grep -qs absl/ /usr/include/re2/re2.h; then abseil=(libabsl-dev); fi
  for package in "${boost:-libboost-dev}" libcli11-dev libxxhash-dev nlohmann-json3-dev rapidjson-dev \
    "${abseil[@]}" "${@:2}"; do
    if is_installed "$package"; then
      install -m 644 "/usr/share/doc/$package/copyright" "$1/$package"
    else
      echo "$package is not installed, so add that library's notice yourself." >&2
    fi
  done
}

# shellcheck disable=SC2034  # for the scripts that source this
CARRIED_PACKAGES=(
  libbenchmark-dev libcsv-dev libfmt-dev libgomp1 libhwy-dev libpthreadpool-dev libre2-dev zlib1g-dev
)

# pack FOLDER NAME ARCHIVE: the same files give the same bytes, so a board is not sent them twice.
pack() {
  mkdir -p "$(dirname "$3")"
  tar -C "$1" --sort=name --owner=0 --group=0 --numeric-owner --mtime=2020-01-01T00:00Z -cf - "$2" |
    gzip -n > "$3.new"
  mv "$3.new" "$3"
  echo "$3"
}
