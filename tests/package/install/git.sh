#!/usr/bin/env bash
# FetchContent from a git URL. This is also the build of weir with clang and CMake 4.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

need git
clangxx=$(dirname "$CLANG")/$(basename "$CLANG" | sed s/clang/clang++/)
need "$clangxx"
prefer_cmake_4

# From the files as they are now, so the source tree need not be a repository.
unset "${!GIT_@}"
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --initial-branch main repository
cp -R "$ROOT"/{CMakeLists.txt,cmake,bindings,core,async,graph,examples} repository/
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost commit --quiet --message weir

configure build "-DGIT_URL=file://$PWD/repository" "-DCMAKE_C_COMPILER=$CLANG" "-DCMAKE_CXX_COMPILER=$clangxx" \
    -DWEIR_WERROR=ON -DWEIR_BUILD_PROGRAMS=ON
build_and_run build

"$CMAKE" --install build --prefix installed >/dev/null
prints installed/bin/as_c find installed ! -type d
