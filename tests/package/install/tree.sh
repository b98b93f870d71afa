#!/usr/bin/env bash
# Installs this build, moves it to where the other tests use it, and looks it over.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

"$CMAKE" --install "$BUILD" --prefix "$WORK/first place" >/dev/null
mv "$WORK/first place" "$TREE"

for name in weir weir-core weir-pipeline; do
    library=$TREE/$LIBDIR/lib$name
    [[ -f $library.a && -f $library.so.$VERSION ]] || fail "lib$name is missing"
    [[ $(readelf --dynamic "$library.so") == *"soname: [lib$name.so.0]"* ]] || fail "lib$name has the wrong soname"
done
loads "$TREE/$LIBDIR/libweir-pipeline.so" libweir.so.0 || fail "libweir-pipeline does not find libweir"
if grep -rlIF -e "$ROOT" -e "$BUILD" "$TREE"; then fail "these files name the source or the build folder"; fi

for program in weir-kernelgen "$@"; do prints "$program $VERSION" "$TREE/bin/$program" --version; done

for header in "$TREE"/include/weir/*.h; do
    echo "#include <weir/${header##*/}>" >"alone_${header##*/}.c"
done
"$CLANG" -std=c11 -Wall -Wextra -Werror -fsyntax-only "-I$TREE/include" alone_*.c
