#!/usr/bin/env bash
# find_package(weir), with shared and with static libraries.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

need "${CXX:-c++}"
configure shared "-DCMAKE_PREFIX_PATH=$TREE" -DWANTED_VERSION=0.0.1 "-DWANTED_COMPONENTS=core;pipeline"
build_and_run shared
loads shared/as_c libweir.so.0 || fail "weir::weir is not shared by default"

# Shipped without libweir, core still works, and needs no libuv.
mkdir alone
cp "$TREE/$LIBDIR/libweir-core.so.0" alone/
LD_LIBRARY_PATH=alone prints twice shared/core_only shared/plugin.so
[[ $(readelf --dynamic alone/libweir-core.so.0) != *libuv* ]] || fail "libweir-core needs libuv"

refuses 'weir has no component graph' "$CMAKE" -S "$project" -B shared -DWANTED_COMPONENTS=graph
refuses 'compatible with requested version "999"' "$CMAKE" -S "$project" -B shared -DWANTED_VERSION=999
refuses 'INTERFACE_WEIR_LINKAGE' "$CMAKE" -S "$project/both_forms" -B both "-DCMAKE_PREFIX_PATH=$TREE"

# Through a link, as with /lib and /usr/lib.
mkdir linked
ln -s "$TREE/${LIBDIR%%/*}" linked/
prefer_cmake_4
configure static "-DCMAKE_PREFIX_PATH=$PWD/linked" -DWEIR_STATIC=ON
build_and_run static
if loads static/every_library libweir; then fail "WEIR_STATIC gave shared libraries"; fi
