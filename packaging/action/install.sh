#!/usr/bin/env bash
# The action's first step. It builds lwstune unless the workflow names one, and outputs its path.
set -euo pipefail
if [ -n "$INPUT_PROGRAM" ] && ! program=$(type -P -- "$INPUT_PROGRAM"); then
  echo "::error::The input 'program' names no program that can be run."
  exit 2
fi
if [ -n "$INPUT_PROGRAM" ]; then program=$(realpath -s -- "$program"); fi

source "$(dirname "$0")/../../tools/lib/setup.sh"
if ! { type -P git && type -P python3; } > /dev/null; then need git python3; fi
if [ -z "$INPUT_PROGRAM" ]; then
  mapfile -t options < <(xargs -r printf '%s\n' <<< "$INPUT_BAZEL_ARGS")
  # GitHub's runners have Bazelisk as their Bazel, which would take the newest release.
  if type -P bazelisk > /dev/null && ! is_tested_debian; then export USE_BAZEL_VERSION=7.7.1; fi
  tools/build --noshow_progress "${options[@]}"
  program=$(realpath bazel-bin/cli/lwstune)
fi
echo "program=$program" >> "$GITHUB_OUTPUT"
