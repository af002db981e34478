#!/bin/bash
# The CPU time of the proof for five checkers, beside one plain run on RIFFLE_TEST_POSTGRES.
#
#   bench.sh RIFFLE
set -eu
riffle=$(realpath "$1")
cd "$(dirname "$0")/.."
psql -q "$RIFFLE_TEST_POSTGRES" -f checker.sql
FIXED=1 DATABASE_URL=$RIFFLE_TEST_POSTGRES hyperfine --style basic --warmup 1 --runs 5 \
  --command-name 'one plain run' 'node checker.mjs' \
  --command-name 'riffle, five checkers' "'$riffle' run checker.lua --filter fix --set n=5" |
  grep -E 'Benchmark|Time'
