#!/bin/sh
# confirm.sh BUILD PAIR...: has the emulator at $FIRESTORE_EMULATOR_HOST judge the witnesses of each
# folder's old.rules and new.rules, under both files.
set -eu
build=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for pair; do
  "$build/riffle" rules diff --witness "$work/$(basename "$pair").json" \
    "$pair/old.rules" "$pair/new.rules" >/dev/null 2>&1 || [ $? != 2 ]
done
for suite in "$work"/*.json; do
  sed -e 's/new\.rules"/old.rules"/' -e 's/"expect": "allow"/"expect": "deny"/;t' \
    -e 's/"expect": "deny"/"expect": "allow"/' "$suite" >"${suite%.json}-old.json"
done
"$build/rules/tests/ask_emulator" "$work"/*.json
