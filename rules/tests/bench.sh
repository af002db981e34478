#!/bin/sh
# bench.sh BUILD: times `riffle rules test` and the warm emulator on the conformance suites.
set -eu
build=$1
runs=20
warmups=3
set -- rules/tests/conformance/*.json

microseconds() {
  start=$(date +%s%N)
  "$@" >/dev/null
  echo $((($(date +%s%N) - start) / 1000))
}

# The least of several runs, which is the one that other work disturbed least.
best_of() {
  count=$1
  shift
  for _ in $(seq "$count"); do microseconds "$@"; done | sort -n | head -n 1
}

"$build/riffle" rules test "$@" >/dev/null
riffle=$(best_of $runs "$build/riffle" rules test "$@")
kib=$(env time -f %M "$build/riffle" rules test "$@" 2>&1 >/dev/null)
echo "riffle:   $riffle us and $kib KiB for $# suites"
[ "$kib" -lt $((30 * 1000)) ]

for _ in $(seq $warmups); do "$build/rules/tests/ask_emulator" "$@" >/dev/null; done
emulator=$(best_of 3 "$build/rules/tests/ask_emulator" "$@")
echo "emulator: $emulator us, $((emulator / riffle)) times as long"
[ $((emulator / riffle)) -ge 200 ]
