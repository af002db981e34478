#!/bin/sh
# Adds up the logs of cmocka programs as the last line of a test run. Running no test is a failure.
set -eu

[ $# -gt 0 ] || { echo "no test program matches ONLY" >&2; exit 2; }
awk '/^\[       OK \]/ { passed++ }
     /^ [0-9]+ FAILED TEST/ { failed += $1 }
     /^ [0-9]+ SKIPPED TEST/ { skipped += $1 }
     END {
       printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
       exit failed > 0 || passed + skipped == 0
     }' "$@"
