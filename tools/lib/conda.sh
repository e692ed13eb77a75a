# shellcheck shell=bash
# Sourced after setup.sh by the scripts that need what Debian lacks.

# from_conda NAME[=VERSION]...: installs packages of conda-forge under build/, and prints their folder.
from_conda() {
  local folder=$PWD/build/conda/${1/=/-}
  if [ ! -e "$folder/complete" ]; then
    if ! command -v micromamba > /dev/null; then
      echo "$1 comes from conda-forge, and micromamba is not on your PATH." >&2
      return 2
    fi
    echo "Installing with micromamba: $*" >&2
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2 || return
    touch "$folder/complete"
  fi
  echo "$folder"
}
