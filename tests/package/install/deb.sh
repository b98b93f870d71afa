#!/usr/bin/env bash
# Makes the .deb, and builds a program from its files.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

for tool in dpkg-deb dpkg-shlibdeps file make; do need $tool; done
umask 077
without_warnings "${CMAKE%/*}/cpack" --config "$BUILD/CPackConfig.cmake" -B "$WORK" \
    -D CPACK_DEBIAN_COMPRESSION_TYPE=zstd
deb=weir_${VERSION}_$(dpkg --print-architecture).deb

depends=$(dpkg-deb --field "$deb" Depends)
for package in libc6 libuv1 libjansson4 libuv1-dev libjansson-dev pkg-config; do
    [[ ", $depends," =~ ", $package"(t64)?[\ ,] ]] || fail "it does not depend on $package, but on: $depends"
done
[[ $depends != *weir* ]] || fail "it depends on itself: $depends"
if dpkg-deb --contents "$deb" | grep -vE '^(l|[d-]rw.r-.r-)'; then fail "these have the packager's umask"; fi

dpkg-deb --extract "$deb" root
PKG_CONFIG_PATH=$PWD/root/usr/$LIBDIR/pkgconfig LD_LIBRARY_PATH=$PWD/root/usr/$LIBDIR make_from_manual weir
