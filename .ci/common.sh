# shellcheck shell=bash
# Sourced by .ci/run and tools/test-release.

source "$(dirname "${BASH_SOURCE[0]}")/../tools/lib/setup.sh"
export LWSTUNE_SKIP_NOTHING=1

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }
# shellcheck disable=SC2034  # for the scripts that source this
quiet=(--noshow_progress --config=strict)
# CI cannot reach Bazel's registry.
# shellcheck disable=SC2034
bazel9=(tools/with-bazel --offline 9.0.0)
