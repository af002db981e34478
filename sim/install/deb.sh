#!/bin/sh
# Builds the Debian package without root. make runs it with the variables of install.sh, and
# MAINTAINER.
#
#   deb.sh FILE.deb
set -eu
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/riffle

DESTDIR=$root PREFIX=/usr sh sim/install/install.sh install >/dev/null
set -- "$1" "$root"/usr/lib/riffle/riffle* "$root"/usr/lib/riffle/modules/* "$root/usr/lib/$SONAME"
package=$1
shift
strip --strip-unneeded "$@"
chmod 644 "$root"/usr/lib/riffle/modules/*
rm "$root/usr/lib/riffle/manifest"
gzip -9n "$root/usr/share/man/man1/riffle.1"

mkdir "$root/DEBIAN"
echo "libriffle ${SONAME##*.} riffle (>= $VERSION)" >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)

# dpkg-shlibdeps wants to stand in a source package.
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$@")

cat >"$root/DEBIAN/control" <<CONTROL
Package: riffle
Version: $VERSION
Architecture: $(dpkg --print-architecture)
Maintainer: $MAINTAINER
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Suggests: git, gcc, pkgconf, libpq-dev, lcov
Section: devel
Priority: optional
Description: explores every interleaving of database transaction code
 riffle runs your own programs, or transaction code in Lua or C, on models of
 PostgreSQL and Firestore. It proves their invariants, or prints the shortest
 schedule that breaks one. It also tests and audits Firestore Security Rules,
 and proves that a change to them allows nothing new.
CONTROL

dpkg-deb --root-owner-group -Zxz -z1 --build "$root" "$package" >/dev/null
echo "Built $package"
