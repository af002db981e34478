#!/bin/sh
# Installs or removes riffle. make runs it from the root of the repository, and sets the variables.
#
#   BUILD=build VERSION=0.2.0 SONAME=libriffle.so.0 PREFIX=/usr DESTDIR= install.sh install|uninstall
set -eu
umask 022

# Not every shell expands the tilde of PREFIX=~/.local.
case $PREFIX in \~ | \~/*) PREFIX=$HOME${PREFIX#\~} ;; esac
PREFIX=$(realpath --canonicalize-missing --no-symlinks -- "${PREFIX:-/}")
root=$DESTDIR$PREFIX
# Lists what was installed, so that nothing else is ever removed.
manifest=lib/riffle/manifest

# Also removes the folders that this empties, if they are riffle's own.
remove_files() {
  [ -f "$root/$manifest" ] || return 0
  while IFS= read -r path; do
    rm -f -- "$root/$path"
    while case ${path%/*}/ in */riffle/*) ;; *) false ;; esac do
      path=${path%/*}
      rmdir -- "$root/$path" 2>/dev/null || break
    done
  done <"$root/$manifest"
}

# put MODE FILE PATH
put() {
  install -D -T -m "$1" -- "$2" "$root/$3"
  printf '%s\n' "$3" >>"$root/$manifest"
}

# link TARGET PATH
link() {
  put 644 /dev/null "$2"
  ln -sfT -- "$1" "$root/$2"
}

pkg_config_file() {
  printf 'prefix=%s\n' "$PREFIX" | sed 's/[[:space:]"'\''\\#]/\\&/g'
  # Outside /usr, a program could not otherwise count on finding the library.
  # shellcheck disable=SC2016
  runpath='-Xlinker -rpath=${libdir} '
  [ "$PREFIX" != /usr ] || runpath=
  sed -e "s/@VERSION@/$VERSION/" -e "s/@RUNPATH@ /$runpath/" sim/install/riffle.pc.in
}

put_files() {
  put 644 /dev/null "$manifest"
  # riffle finds the rest of lib/riffle from its own place, so the tree can be moved.
  for path in "$BUILD/riffle" "$BUILD/riffle-full" "$BUILD/riffle-keeper" \
    "$BUILD/riffle-preload.so" "$BUILD"/modules/*.so; do
    put 755 "$path" "lib/riffle/${path#"$BUILD"/}"
  done
  link ../lib/riffle/riffle bin/riffle

  put 644 sim/include/riffle.h include/riffle.h
  put 644 "$BUILD/$SONAME" "lib/$SONAME"
  link "$SONAME" lib/libriffle.so
  put 644 /dev/null lib/pkgconfig/riffle.pc
  pkg_config_file >"$root/lib/pkgconfig/riffle.pc"

  put 644 "$BUILD/riffle.1" share/man/man1/riffle.1
  put 644 sim/install/completion.bash share/bash-completion/completions/riffle
  put 644 sim/install/templates/riffle.lua share/riffle/riffle.lua
  find README.md docs scenarios/gallery -type f ! -path '*/build/*' ! -path '*/tests/*' \
    ! -name '*.mk' | while IFS= read -r path; do put 644 "$path" "share/doc/riffle/$path"; done
}

remove_files
if [ "$1" = install ]; then
  put_files
  printf 'Installed %s\n' "$root/bin/riffle"
fi
