#!/bin/sh
# Starts lwstune from a bundle. The board's own C and C++ libraries come first, since its OpenCL
# driver was built against them. Where they are too old or missing, the bundle's take their place.
# LWSTUNE_EMULATOR names a program such as qemu-aarch64 to run it under.

LWSTUNE_LAUNCHER=$(readlink -f "$0")
export LWSTUNE_LAUNCHER
here=${LWSTUNE_LAUNCHER%/*}

if [ -z "${LWSTUNE_EMULATOR:-}" ] && "$here/bin/lwstune" --version > /dev/null 2>&1; then
  exec "$here/bin/lwstune" "$@"
fi
# shellcheck disable=SC2016  # the loader expands $ORIGIN, whatever the folder's name holds
exec ${LWSTUNE_EMULATOR:+"$LWSTUNE_EMULATOR"} "$here/runtime/ld.so" \
  --library-path '$ORIGIN/../runtime'"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$here/bin/lwstune" "$@"
