#!/bin/sh
# Runs a Python test with the system's interpreter, which spares the build a Python toolchain.
exec python3 -B "$@"
