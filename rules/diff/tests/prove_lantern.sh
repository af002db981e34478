#!/bin/sh
# prove_lantern.sh RIFFLE FOLDER: proves that each Lantern rules file allows no more than the last,
# and that an audit of the fixed ones finds nothing.
set -eu
riffle=$1
folder=$2

check() {
  report=$("$riffle" rules "$@") || {
    status=$?
    printf '%s\n' "$report"
    exit $status
  }
}

prove() {
  check diff "$1" "$2"
  echo "proved: $2 allows nothing that $1 denies"
}

prove "$folder/before.rules" "$folder/after.rules"
prove "$folder/after.rules" "$folder/hardened.rules"
prove "$(dirname "$0")/lantern_ceiling.rules" "$folder/after.rules"

for rules in "$folder/after.rules" "$folder/hardened.rules"; do
  check audit "$rules"
  echo "proved: $rules has no finding"
done
