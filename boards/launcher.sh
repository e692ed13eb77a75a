#!/bin/sh
# Starts lwstune from a bundle. The board's own C and C++ libraries come first, since its OpenCL
# driver was built against them. Where they are too old or missing, the bundle's take their place.
# LWSTUNE_EMULATOR names a program such as qemu-aarch64 to run it under.

# A worker, and the wheel's command, start this by its full path, and may have no readlink on the PATH.
if [ "${0#/}" != "$0" ] && [ ! -L "$0" ]; then LWSTUNE_LAUNCHER=$0; else LWSTUNE_LAUNCHER=$(readlink -f "$0"); fi
export LWSTUNE_LAUNCHER
here=${LWSTUNE_LAUNCHER%/*}

if [ -z "${LWSTUNE_EMULATOR:-}" ] && "$here/bin/lwstune" --version > /dev/null 2>&1; then
  exec "$here/bin/lwstune" "$@"
fi
if [ -z "${LWSTUNE_EMULATOR:-}" ] && [ "${1:-}" != worker ]; then
  if ! "$here/runtime/ld.so" --version > /dev/null 2>&1; then
    echo "lwstune: this bundle cannot run on this $(uname -m) machine. It needs a 64-bit kernel for" \
      "the processor that it was built for, and a folder from which programs may run." >&2
    exit 3
  fi
  # --on says this itself.
  if [ "${1:-}" != board ] && [ "$(getconf LONG_BIT 2> /dev/null)" = 32 ]; then
    echo "note: this userland is 32-bit, and the bundle, which is 64-bit, cannot load a 32-bit" \
      "OpenCL driver. LWSTUNE_OPENCL_LIBRARY names a 64-bit one; --device cpu needs none." >&2
  fi
fi
# shellcheck disable=SC2016  # the loader expands $ORIGIN, whatever the folder's name holds
exec ${LWSTUNE_EMULATOR:+"$LWSTUNE_EMULATOR"} "$here/runtime/ld.so" \
  --library-path '$ORIGIN/../runtime'"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$here/bin/lwstune" "$@"
