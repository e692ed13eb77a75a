#!/bin/sh
# Runs a test on Oclgrind, which reports bad accesses and races in a log and exits 0 all the same.
set -eu
for folder in /usr/local/lib /usr/lib64 /usr/lib /usr/lib/oclgrind; do
  if [ -e "$folder/liboclgrind-rt-icd.so" ]; then driver=$folder/liboclgrind-rt-icd.so; fi
done
export OCL_ICD_VENDORS="${driver:?Oclgrind is not installed, and tools/test skips this test where it cannot be}"
export OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1
export OCLGRIND_NUM_THREADS=1 OCLGRIND_LOG="$TEST_TMPDIR/oclgrind.log"
"$@"
# The file exists only if Oclgrind was the driver.
test -f "$OCLGRIND_LOG"
if [ -s "$OCLGRIND_LOG" ]; then
  head -n 60 "$OCLGRIND_LOG"
  exit 1
fi
