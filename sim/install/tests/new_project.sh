#!/bin/bash
# Uses the contents of the Debian package as a new project would. make runs it from the root of the
# repository. All that riffle is asked to do happens in a scratch folder, on what was installed.
#
#   new_project.sh FILE.deb FILE.tar.gz
set -euo pipefail

sources=$PWD
package=$(realpath "$1")
tarball=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/root/usr
manual=$prefix/share/doc/riffle
log=$scratch/log
touch "$log"
unset GITHUB_ACTIONS LUA_PATH LUA_CPATH MAKEFLAGS MAKELEVEL

fail() {
  cat "$log"
  echo "FAIL: $*"
  exit 1
}

# expect STATUS TEXT COMMAND...
expect() {
  local status=0
  "${@:3}" >"$log" 2>&1 || status=$?
  [ $status = "$1" ] || fail "exit $status, not $1: ${*:3}"
  [ -z "$2" ] || grep -qF -- "$2" "$log" || fail "no '$2' in the output of: ${*:3}"
}

# Runs the step of that name in the sample workflow.
step() {
  local script
  script=$(awk -v name="- name: $1" '/^      - /{ ours = index($0, name) } ours && /^          /' \
    "$manual/docs/ci.md")
  [ -n "$script" ] || fail "the workflow has no step '$1'"
  GITHUB_BASE_REF=main GITHUB_STEP_SUMMARY=$scratch/summary bash -eo pipefail -c "$script"
}

the_package_stands_alone() {
  expect 0 libz3 dpkg-deb --field "$package" Depends
  expect 1 '' grep -rlF "$sources/" "$scratch/root"
  expect 0 riffle_open_postgres nm -D --defined-only "$prefix/lib/libriffle.so"
  ! grep -v ' riffle_' "$log" || fail "libriffle exports names that are not public"
}

the_starters_fail_until_they_are_fixed() {
  expect 0 withdraw.lua riffle init postgres
  expect 0 last_seat.lua riffle init firestore
  expect 1 '0 passed, 2 failed' step 'Explore the scenarios'
  # shellcheck disable=SC2016
  sed -i 's/$1", 1)\[1\]/$1 FOR UPDATE", 1)[1]/; s/db:get(/tx:get(/' scenarios/*.lua
  expect 0 '2 passed' step 'Explore the scenarios'
}

a_program_is_raced() {
  mkdir migrations
  cp "$sources"/scenarios/programs/worker.py .
  cp "$sources"/scenarios/programs/worker.sql migrations/1_jobs.sql
  expect 1 'not serial' step 'Race the worker'
  sed -i 's/^LOCK = .*/LOCK = " FOR UPDATE SKIP LOCKED"/' worker.py
  expect 0 'proved: every outcome is serial' step 'Race the worker'
}

the_c_example_is_explored_and_measured() {
  cp -R "$manual/docs/example" shop
  expect 0 'proved: sold once' make -C shop all check CFLAGS='-Wall -Wextra -Wpedantic -Werror'
  expect 0 '100.0%' step 'Cover the C code'

  cp -R shop unlocked
  sed -i 's/ FOR UPDATE//' unlocked/shop.c
  expect 2 'violated: sold once' make -C unlocked check
  grep -q 'shop\.c:[0-9]' "$log" || fail "the trace does not point into the C code"

  cp -R shop uncovered
  sed -i 's/^  \*sold = .*/  if (!*item)\n    return false;\n&/' uncovered/shop.c
  expect 2 'lines...' make -C uncovered coverage
}

the_c_example_runs_on_a_server() {
  # shellcheck disable=SC2016
  local shop='psql -q -f shop/schema.sql "$RIFFLE_TEST_POSTGRES" &&
    for name in ann ben; do shop/build/buy "$RIFFLE_TEST_POSTGRES" $name lamp; done | paste -sd /'
  expect 0 'receipt for ann/sold/sold out' "$sources/sim/stores/postgres_server/with-postgres" sh -c "$shop"
}

# write_rules CONDITION [MORE]
write_rules() {
  cat >firestore.rules <<RULES
rules_version = '2';
service cloud.firestore {
  match /databases/{database}/documents {
    match /users/{uid} {
      allow get: if $1;
      ${2:-}
    }
  }
}
RULES
}

the_rules_are_tested_and_compared() {
  local owner='request.auth != null && request.auth.uid == uid'
  mkdir suites
  echo '{"rules": "../firestore.rules", "cases": [{"name": "the owner reads", "op": "get",
    "auth": {"uid": "ann"}, "path": "users/ann", "expect": "allow"}]}' >suites/users.json
  write_rules "$owner"
  git init -q
  git add firestore.rules
  git -c user.name=test -c user.email= commit -qm base
  git update-ref refs/remotes/origin/main HEAD
  expect 0 '100.0%' step 'Test and cover the rules'
  expect 0 '/users/{uid}' step 'Audit the rules'

  write_rules "$owner && uid != 'root'"
  expect 0 '/users/{uid}' step 'Prove that the rules allow nothing new'
  write_rules "$owner" "allow delete: if $owner;"
  expect 1 'delete' step 'Prove that the rules allow nothing new'
  expect 1 '50.0%' step 'Test and cover the rules'
  write_rules "$owner" "allow delete: if true;"
  expect 1 'delete' step 'Audit the rules'
}

install_and_uninstall_take_any_path() {
  local stage="$scratch/it's staged" where="/my café"
  mkdir -p "$stage$where/share/riffle"
  touch "$stage$where/share/riffle/not ours"
  expect 0 Installed make -C "$sources" install DESTDIR="$stage" PREFIX="$where"
  expect 0 equivalent "$stage$where/bin/riffle" rules diff firestore.rules firestore.rules
  expect 0 '-I/my\ caf' env PKG_CONFIG_PATH="$stage$where/lib/pkgconfig" pkg-config --cflags riffle
  expect 0 '' make -C "$sources" uninstall DESTDIR="$stage" PREFIX="$where"
  [ "$(find "$stage" ! -type d -printf %f)" = 'not ours' ] || fail "uninstall left: $(find "$stage")"
}

# Outside a clone there is no list to compare with.
the_tarball_holds_the_repository() {
  [ -e "$sources/.git" ] || return 0
  tar --list --file "$tarball" --quoting-style=literal | cut -d/ -f2- >"$scratch/packed"
  git -C "$sources" -c core.quotePath=false ls-files >"$scratch/tracked"
  expect 1 '' grep -vxFf "$scratch/packed" "$scratch/tracked"
}

dpkg-deb --extract "$package" "$scratch/root"
sed -i "s|^prefix=.*|prefix=$prefix|" "$prefix/lib/pkgconfig/riffle.pc"
export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib
mkdir "$scratch/new project"
cd "$scratch/new project"

for check in the_package_stands_alone the_starters_fail_until_they_are_fixed a_program_is_raced \
  the_c_example_is_explored_and_measured the_c_example_runs_on_a_server \
  the_rules_are_tested_and_compared install_and_uninstall_take_any_path \
  the_tarball_holds_the_repository; do
  $check
  echo "ok: ${check//_/ }"
done
