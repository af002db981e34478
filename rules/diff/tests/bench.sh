#!/bin/bash
# bench.sh BUILD: times `riffle rules diff` on one-line edits to an 800-line file,
# against the start of the emulator. Each line of bench_edits.txt is a verdict and a sed command.
set -eu
riffle=$1/riffle
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

limit=$EMULATOR_START_MS
printf '%7s %7s %4s\n%7d %7s %4s  the emulator starts\n' ms 'CPU ms' MB "$limit" '' ''

failed=0
while read -r verdict edit; do
  sed "$edit" "$here/marketplace.rules" >"$work/new.rules"
  for _ in 1 2 3; do
    env time -q -f '%e %U %S %M' "$riffle" rules diff "$here/marketplace.rules" "$work/new.rules" \
      2>&1 >"$work/report" || true
  done | awk '{ print int($1 * 1000), int(($2 + $3) * 1000), int($4 * 1024 / 1e6) }' >"$work/runs"
  read -r ms cpu mb < <(sort -n "$work/runs")
  printf '%7d %7d %4d  %s, %d changes: %.50s\n' "$ms" "$cpu" "$mb" "$verdict" \
    "$(grep -c '^Newly' "$work/report")" "$edit"
  ((ms < limit)) || echo "  slower than the emulator's start"
  if ! grep -q "^$verdict\. " "$work/report"; then
    echo "  the verdict is not $verdict"
    failed=1
  fi
done <"$here/bench_edits.txt"
exit $failed
