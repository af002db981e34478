#!/bin/bash
# bench.sh BUILD EMULATOR PORT: times `riffle rules diff` on one-line edits to an 800-line file,
# against the start of the emulator. Each line of bench_edits.txt is a verdict and a sed command.
set -eu
riffle=$1/riffle
emulator=$2
port=$3
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Runs the emulator until it answers a request. It is ended by its process group, for its script
# leaves Java running.
start_emulator() {
  setsid "$emulator" --host 127.0.0.1 --port "$port" >"$work/log" 2>&1 &
  local group=$! start
  start=$(date +%s%3N)
  until curl -s -o /dev/null "http://127.0.0.1:$port/"; do
    kill -0 $group || return 1
    sleep 0.02
  done
  echo $(($(date +%s%3N) - start)) \
    "$(for pid in $(pgrep -g $group); do cat "/proc/$pid/stat"; done |
      awk -v tick="$(getconf CLK_TCK)" '{ sum += $14 + $15 } END { print int(sum * 1000 / tick) }')"
  kill -- -$group
  while pgrep -g $group -r R,S,D >/dev/null; do sleep 0.05; done
}

# The least of three runs, which is the one that other work disturbed least.
for _ in 1 2 3; do start_emulator; done >"$work/starts"
read -r limit limit_cpu < <(sort -n "$work/starts")
printf '%7s %7s %4s\n%7d %7d %4s  the emulator starts\n' ms 'CPU ms' MB "$limit" "$limit_cpu" ''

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
  if ! grep -q "^$verdict\. " "$work/report" || ((ms >= limit || mb >= 300)); then
    echo "  not decided as $verdict within the limits"
    failed=1
  fi
done <"$here/bench_edits.txt"
exit $failed
