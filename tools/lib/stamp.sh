#!/bin/sh
# Bazel's workspace status: the commit for `lwstune --version`.
echo "STABLE_LWSTUNE_COMMIT $(git describe --always --dirty --abbrev=12 --exclude '*' 2> /dev/null || echo unknown)"
