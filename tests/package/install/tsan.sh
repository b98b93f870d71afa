#!/usr/bin/env bash
# A program built with ThreadSanitizer gets no false report from an installed weir, and still gets a true one.
# shellcheck source=tests/package/install/common.sh
. "$(dirname "$0")/common.sh"

# Older runtimes crash on kernels that randomise more address bits than they expect.
fixed_addresses=()
if setarch -R true 2>/dev/null; then fixed_addresses=(setarch -R); fi
export TSAN_OPTIONS="atexit_sleep_ms=0 halt_on_error=1"

if ! "${CC:-cc}" -fsanitize=thread -x c -o empty - <<<'int main(void) { return 0; }' ||
    ! "${fixed_addresses[@]}" ./empty; then
    echo "skipped: programs with ThreadSanitizer cannot be built or run here"
    exit 77
fi

project=$project/threads
cases=(copies pinned barriers callbacks senders promises replays host_ops batches streams releases lent_memory)
for static in OFF ON; do
    configure "static_$static" "-DCMAKE_PREFIX_PATH=$TREE" "-DWEIR_STATIC=$static"
    without_warnings "$CMAKE" --build "static_$static"
    program=("${fixed_addresses[@]}" "static_$static/threads")
    for case in "${cases[@]}"; do
        "${program[@]}" "$case" || fail "the case $case, with WEIR_STATIC=$static"
    done
    refuses "ThreadSanitizer: data race" "${program[@]}" race
done
