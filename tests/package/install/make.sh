#!/usr/bin/env bash
# pkg-config, and the generator without CMake.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

need make
export PKG_CONFIG_PATH=$TREE/$LIBDIR/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export LD_LIBRARY_PATH=$TREE/$LIBDIR
prints "$VERSION" pkg-config --modversion weir

make_from_manual weir
loads app libweir.so.0 || fail "the package weir is not shared"

# A header that a kernel includes is followed, and may be removed again.
sed -i 's/\*= 2/*= FACTOR/; 1a #include "factor.h"' kernels.c
until [[ kernels.c -nt app ]]; do touch kernels.c; done
for factor in 3 4; do
    echo "#define FACTOR $factor" >factor.h
    until [[ factor.h -nt app ]]; do touch factor.h; done
    without_warnings make
    prints "$factor $((2 * factor)) $((3 * factor)),${expected#*,}" ./app
done
rm factor.h app
make_from_manual weir-static
if loads app libweir; then fail "the package weir-static is not static"; fi

# The generated files have the source's absolute path, and the project may still be moved.
mkdir here
(cd here && make_from_manual weir)
mv here there
without_warnings make -C there
[[ $(make -C there) != *kernelgen* ]] || fail "make builds the kernels each time"

# link OUTPUT SOURCE PACKAGE
link() { eval "${CC:-cc} -o $1 \"\$project/$2\" $(pkg-config --cflags --libs "$3")"; }
kernelgen=$TREE/bin/weir-kernelgen
"$kernelgen" --name plugin --output deep/plugin --loadable --image-only kernels.c
"${CC:-cc}" -shared -fPIC -fno-builtin -fsigned-char -fvisibility=hidden "-I$TREE/include" deep/plugin/*.c -o plugin.so
for form in "" -static; do
    link core_only core_only.c "weir-core$form"
    prints twice ./core_only ./plugin.so
    link every_library every_library.c "weir-pipeline$form"
    prints classifier ./every_library "$ROOT/examples/pipelines/classifier.json"
done

[[ $("$kernelgen" --help) == Usage:* ]] || fail "--help prints no usage"
touch other.ptx
generate=("$kernelgen" --name vector --output refused)
refuses "--name is missing" "$kernelgen"
refuses "--output is missing" "$kernelgen" --name vector kernels.c
refuses "no source was given" "${generate[@]}"
refuses "must be a C identifier, not 'a-b'" "${generate[@]}" --name a-b kernels.c
refuses "there is no option --fast" "${generate[@]}" --fast kernels.c
refuses "--target needs a value" "${generate[@]}" kernels.c --target
refuses "are not of one kind" "${generate[@]}" kernels.c other.ptx
refuses "a C kernel states its own" "${generate[@]}" --signature "twice()" kernels.c
refuses "--nvcc-option is for .cu files" "${generate[@]}" --nvcc-option -G kernels.c
refuses "remove --target" "${generate[@]}" --target sm_80 other.ptx
refuses "--no-default-targets needs --target" "${generate[@]}" --no-default-targets kernels.c
[[ ! -e refused ]] || fail "a refused command left a folder"
refuses "there is none on PATH" env PATH="$WORK" "${generate[@]}" kernels.c
