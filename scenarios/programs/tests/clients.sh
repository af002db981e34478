#!/bin/sh
# What the programs of this folder show beyond their scenarios:  clients.sh RIFFLE
set -eu
riffle=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$(dirname "$0")/.."

fail() {
  cat "$scratch/log"
  echo "FAIL: $*"
  exit 1
}

status=0
"$riffle" race --schema checker.sql -- node checker.mjs >"$scratch/log" || status=$?
[ $status = 1 ] || fail "riffle race gave $status for the checker that counts twice"

"$riffle" race --schema checker.sql --env FIXED=1 --env NODE_V8_COVERAGE="$scratch/v8" \
  -- node checker.mjs >"$scratch/log" || fail "the fixed checker was not proved"
grep -qr checker.mjs "$scratch/v8" || fail "Node wrote no coverage"

# Only the third worker finds no job.
export COVERAGE_FILE="$scratch/coverage"
"$riffle" race --schema worker.sql --times 3 --env FIXED=1 --env COVERAGE_FILE="$COVERAGE_FILE" \
  -- /usr/bin/python3 -m coverage run --include worker.py worker.py >"$scratch/log" ||
  fail "the fixed worker was not proved"
/usr/bin/python3 -m coverage combine --quiet
/usr/bin/python3 -m coverage report --fail-under 100 >"$scratch/log" || fail "a line never ran"
echo "ok: riffle race, and coverage on Node and Python"
