#!/usr/bin/env bash
# What weir's options give a parent project, and a build that is only for installing. Little is compiled.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

need ninja
need "${CXX:-c++}"
plan() { ninja -C "$1" -t commands all; }

configure parent -G Ninja "-DSOURCE_TREE=$ROOT"
plan parent >static.plan
grep -qF libweir.a static.plan || fail "weir::weir is not static by default"
if grep -E 'libweir[^ ]*\.so|-o weir/(tests|examples)/' static.plan; then fail "it builds what the parent does not use"; fi
own_compile=$(grep -F -- '-o CMakeFiles/as_c.dir/main.c.o' static.plan)
[[ ! $own_compile =~ -Wshadow|_GNU_SOURCE|-fvisibility|-fPIC ]] || fail "weir's flags reach the parent: $own_compile"
[[ $("${CMAKE%/*}/ctest" --test-dir parent --show-only) == *"Total Tests: 0"* ]] || fail "it adds tests"

configure parent -DBUILD_SHARED_LIBS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_DEBUG_POSTFIX=-debug
plan parent >shared.plan
if grep -E -- '-debug\.(so|a)' shared.plan; then fail "the parent's postfix renames a library or a module"; fi
grep -qE -- '-o as_c .*libweir\.so' shared.plan || fail "BUILD_SHARED_LIBS does not make weir::weir shared"

# A parent's -Werror and -ffast-math do not hold for weir's code, and its headers do not hide weir's.
mkdir -p parent/own/core/base
echo '#error not the header of weir' >parent/own/core/base/util.h
echo "include_directories(\"$PWD/parent/own\")" >parent/own.cmake
printf '#warning any\n#ifdef __FAST_MATH__\n#error fast maths\n#endif\n' >parent/probe.h
configure parent "-DCMAKE_C_FLAGS=-Werror -ffast-math -include probe.h" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
    "-DCMAKE_PROJECT_INCLUDE=$PWD/parent/own.cmake"
ninja -C parent weir/cmake/CMakeFiles/weir-kernelgen.dir/kernelgen/main.c.o || fail "the parent's flags stop weir"

# Without Check, the programs are still built.
prefer_cmake_4
mkdir packages
for name in libuv jansson; do cp "$(pkg-config --variable=pcfiledir $name)/$name.pc" packages/; done
PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD/packages without_warnings \
    "$CMAKE" -G Ninja -S "$ROOT" -B top -DWEIR_BUILD_EXAMPLES=OFF "-DWEIR_CLANG=$CLANG"
plan top >top.plan
grep -qE -- '-o bin/weir ' top.plan || fail "the weir command is left out with the examples"
if grep -E -- '-o (tests/|bin/vecadd)' top.plan; then fail "it builds tests or examples"; fi

# An empty prefix, as for DESTDIR, with the programs in the prefix itself.
without_warnings "$CMAKE" top -DCMAKE_INSTALL_PREFIX= -DCMAKE_INSTALL_BINDIR=. -DCMAKE_INSTALL_LIBDIR=lib/arch
grep -qxE 'prefix=.\{pcfiledir\}/\.\./\.\./\.\.' top/package/weir.pc || fail "weir.pc has the wrong prefix"
