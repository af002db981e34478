#!/bin/sh
# fuzz_sql.sh FOLDER: fills the folder with first inputs for fuzz_sql.c, and writes a dictionary.
set -eu
mkdir -p "$1"
tests=sim/stores/postgres/expr/tests
sed 's/ ==> .*//; /^\(SELECT\|UPDATE\|INSERT\|DELETE\|WITH\) /!s/^/SELECT /' $tests/recorded/*.txt |
  cat - $tests/fuzz_scripts.sql | sed 's/ <== /\x00/' | split -l 1 -a 3 - "$1/case-"
grep -oh '"[A-Za-z0-9_]\{2,\}"' sim/stores/postgres/*/*.c | sort -u >"$1.dict"
printf '"%s"\n' 2147483647 -2147483648 9223372036854775807 1e308 1e-308 NULL infinity >>"$1.dict"
