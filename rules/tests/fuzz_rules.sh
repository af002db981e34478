#!/bin/sh
# fuzz_rules.sh FOLDER: fills the folder with first inputs for fuzz_rules.c, and writes a dictionary.
set -eu
mkdir -p "$1"
cp rules/tests/compile/*.rules "$1"
for suite in rules/tests/conformance/*.json rules/tests/recorded/*.json; do
  { cat "${suite%.json}.rules"; printf '\0'; cat "$suite"; } >"$1/$(basename "$suite")"
done
# Small files mutate best: each recorded condition alone, where the fixed suite reaches it.
sed -n 's/.* allow [a-z, ]*: if \(.*\); }$/\1/p' rules/tests/conformance/*.rules rules/tests/recorded/*.rules |
  awk -v folder="$1" 'length($0) < 200 {
    file = folder "/condition-" NR
    print "service cloud.firestore{match /databases/{database}/documents/c0/{id}{" >file
    print "allow read,write:if " $0 "}}" >file
    close(file)
  }'
grep -oh '"[.$A-Za-z0-9_]\{2,\}"' rules/syntax/*.c rules/eval/*.c rules/suite/suite.c | sort -u >"$1.dict"
