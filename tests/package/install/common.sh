#!/usr/bin/env bash
# What the scripts here share. Each gets ROOT, BUILD, CMAKE, CLANG, VERSION, the installed TREE with its LIBDIR, and
# a folder of its own as WORK.
set -euo pipefail

project=$ROOT/tests/package/install/project
expected="2 4 6, headers $VERSION, library $VERSION"
rm -rf "$WORK"
mkdir -p "$WORK"
cd "$WORK"

fail() { echo "failed: $*" >&2; exit 1; }
need() { command -v "$1" >/dev/null || { echo "skipped: $1 is not installed"; exit 77; }; }

# prints TEXT COMMAND...
prints() {
    local output
    output=$("${@:2}") || fail "${*:2} ended with $?, after: $output"
    [[ $output == "$1" ]] || fail "${*:2} printed '$output', not '$1'"
}

# refuses TEXT COMMAND...: it must fail, and say this, however its lines are wrapped.
refuses() {
    local output
    if output=$("${@:2}" 2>&1); then fail "${*:2} succeeded"; fi
    [[ $(tr -s ' \n' ' ' <<<"$output") == *"$1"* ]] || fail "${*:2} did not say '$1', but: $output"
}

without_warnings() {
    local output
    output=$("$@" 2>&1) || fail "$*: $output"
    if grep -iE 'warning( at| in|:| \()' <<<"$output"; then fail "$*: $output"; fi
}

# loads PROGRAM LIBRARY
loads() { [[ $(ldd "$1") == *"$2"*" => /"* ]]; }

# The CMake 4 that ./dev test installs.
prefer_cmake_4() {
    if [[ -x $ROOT/.cache/python/bin/cmake ]]; then CMAKE=$ROOT/.cache/python/bin/cmake; fi
    "$CMAKE" --version | sed -n 1p
}

# configure FOLDER OPTION...
configure() { without_warnings "$CMAKE" -S "$project" -B "$1" "-DWEIR_CLANG=$CLANG" "${@:2}"; }

build_and_run() {
    without_warnings "$CMAKE" --build "$1" --parallel "$(nproc)"
    prints "$expected" "$1/as_c"
    prints "$expected" "$1/as_cxx"
    prints twice "$1/core_only" "$1/plugin.so"
    prints classifier "$1/every_library" "$ROOT/examples/pipelines/classifier.json"
}

# Builds and runs main.c with the Makefile that the manual gives, and this pkg-config package.
make_from_manual() {
    cp "$project/main.c" "$project/kernels.c" .
    # shellcheck disable=SC2016
    sed -n '/^```make$/,/^```$/{/^```/!p}' "$ROOT/docs/install.md" >Makefile
    without_warnings make "WEIR=$1" "CFLAGS=-ffinite-math-only -funsigned-char"
    prints "$expected" ./app
}
