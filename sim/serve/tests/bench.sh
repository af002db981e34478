#!/bin/bash
# bench.sh RIFFLE EMULATOR: runs the Lantern suite once on a fresh riffle, and once on a fresh
# emulator. Run it under `offline`.
set -eu
riffle=$1 emulator=$2 port=8080 starts=3
host=127.0.0.1:$port
home=$(mktemp -d)
group=
trap 'stop; rm -rf "$home"' EXIT

milliseconds() { echo $((${EPOCHREALTIME/[.,]/} / 1000)); }

stop() {
  [[ -z $group ]] || { kill -KILL -- "-$group" && wait "$group"; } 2>/dev/null || :
  group=
  while (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do sleep 0.02; done
}

# Starts a server in a process group of its own, and sets `started` to the time until it answers.
start() {
  local began
  began=$(milliseconds)
  set -m
  "$@" >/dev/null 2>&1 &
  group=$!
  set +m
  until { exec 3<>"/dev/tcp/127.0.0.1/$port"; } 2>/dev/null; do
    kill -0 "$group"
    sleep 0.002
  done
  printf 'GET / HTTP/1.1\r\nHost: %s\r\n\r\n' $host >&3
  read -r _ <&3
  exec 3<&-
  started=$(($(milliseconds) - began))
}

# The CPU time of the group's threads so far, in ms, and the sum of its processes' peak memory.
cpu() { for pid in $(pgrep -g "$group"); do cat /proc/"$pid"/task/*/schedstat; done |
  awk '{ sum += $1 } END { printf "%d", sum / 1e6 }'; }
peak() { for pid in $(pgrep -g "$group"); do cat /proc/"$pid"/status; done |
  awk '/^VmHWM/ { sum += $2 } END { printf "%d", sum }'; }

# Prints the start in ms (the best of a few), the suite's CPU in ms, KiB, and the suite's time in ms.
measure() {
  local best=999999 idle began
  for _ in $(seq $starts); do
    stop
    start "$@"
    best=$((started < best ? started : best))
  done
  idle=$(cpu) began=$(milliseconds)
  env -i PATH="$PATH" HOME="$home" TZ=UTC FIRESTORE_EMULATOR_HOST=$host GCE_METADATA_HOST=$host \
    METADATA_SERVER_DETECTION=none GCLOUD_PROJECT=demo-bench GOOGLE_CLOUD_PROJECT=demo-bench \
    FIRESTORE_PREFER_REST=false FIRESTORE_ENABLE_TRACING=off GOOGLE_SDK_NODE_ENABLE_TRACING=false \
    __FIREBASE_DEFAULTS__="{\"emulatorHosts\":{\"firestore\":\"$host\"}}" \
    node --test scenarios/sdk/rules.test.mjs >/dev/null
  figures=("$best" $(($(cpu) - idle)) "$(peak)" $(($(milliseconds) - began)))
  stop
}

measure "$riffle" serve firestore --port $port
ours=("${figures[@]}")
measure "$emulator" --host 127.0.0.1 --port $port
names=("start, ms" "server's CPU, ms" "peak memory, KiB" "whole suite, ms") goals=(50 20 10 0) status=0
printf '%-18s %9s %9s %6s\n' '' riffle emulator ratio
for i in "${!names[@]}"; do
  tenths=$((figures[i] * 10 / ours[i]))
  printf '%-18s %9d %9d %4d.%d\n' "${names[i]}" "${ours[i]}" "${figures[i]}" $((tenths / 10)) $((tenths % 10))
  ((tenths >= goals[i] * 10)) || status=1
done
exit $status
