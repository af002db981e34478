#!/bin/sh
# prove_lantern.sh RIFFLE FOLDER: proves that each Lantern rules file allows no more than the last.
set -eu
riffle=$1
folder=$2

prove() {
  report=$("$riffle" rules diff "$1" "$2") || {
    status=$?
    printf '%s\n' "$report"
    exit $status
  }
  echo "proved: $2 allows nothing that $1 denies"
}

prove "$folder/before.rules" "$folder/after.rules"
prove "$folder/after.rules" "$folder/hardened.rules"
prove "$(dirname "$0")/lantern_ceiling.rules" "$folder/after.rules"
