#!/bin/sh
# fuzz_sql.sh FOLDER: fills the folder with first inputs for fuzz_sql.c, and writes a dictionary.
set -eu
mkdir -p "$1"
tests=sim/stores/postgres/expr/tests
sed 's/ ==> .*//; /^\(SELECT\|UPDATE\|INSERT\|DELETE\|WITH\) /!s/^/SELECT /' $tests/recorded/*.txt |
  cat - $tests/fuzz_scripts.sql | sed 's/ <== /\x00/' | split -l 1 -a 3 - "$1/case-"
# Each call of a function, after what the earlier statements of its section have made.
for subject in functions plpgsql triggers roles; do
  awk -v prefix="$1/code-$subject-" '
    /^-- #/ { made = "" }
    /^(--|$)/ { next }
    { answered = sub(/ --> .*/, ""); statement = statement $0 "\n" }
    split(statement, parts, /\$\$/) % 2 == 0 { next }
    statement ~ /^(CREATE|ALTER|DROP)/ && answered { statement = "" }
    statement ~ /^(SELECT|DO|INSERT|UPDATE|DELETE|WITH|CALL)/ {
      printf "CREATE SCHEMA own; SET search_path = own;\n%s\fSET search_path = own; %s", made, statement >(prefix NR)
      close(prefix NR)
    }
    { if (!answered) made = made statement; statement = "" }
  ' sim/stores/postgres/ddl/tests/cases/$subject.sql
done
grep -oh '"[A-Za-z0-9_]\{2,\}"' sim/stores/postgres/*/*.c | sort -u >"$1.dict"
printf '"%s"\n' 2147483647 -2147483648 9223372036854775807 1e308 1e-308 NULL infinity >>"$1.dict"
