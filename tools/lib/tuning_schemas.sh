# shellcheck shell=bash
# Sourced by setup.sh.

# Prints a folder with the published schemas of T1 and T4 and a validator, or fails. The schemas come
# in Kernel Tuner's wheel, which is only unpacked.
find_tuning_schemas() {
  local kernel_tuner=1.5.0 jsonschema=4.23.0
  local root=$PWD/build/tuning-schemas-$kernel_tuner-$jsonschema
  if [ ! -e "$root/complete" ]; then
    [ -z "${LWSTUNE_NO_INSTALL:-}" ] || return
    if may_install && ! python3 -m pip --version &> /dev/null; then install_offered python3-pip || return; fi
    echo "Installing with pip into $root: kernel_tuner jsonschema" >&2
    rm -rf "$root"
    local install=(python3 -m pip install -q --no-warn-conflicts --only-binary :all: --target "$root")
    "${install[@]}" "jsonschema==$jsonschema" >&2 || return
    "${install[@]}" --no-deps --ignore-requires-python --upgrade "kernel_tuner==$kernel_tuner" >&2 || return
    touch "$root/complete"
  fi
  echo "$root"
}
