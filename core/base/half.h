/* f16 and bf16 on the host. The conversions are those of <weir/device/half.h>, and this adds narrowing from
 * double. It is all inline, so a program can use it with the shared libraries. */
#pragma once

#include <weir/device/half.h>

/* Keeps 13 significant bits, two more than f16 has, and sets the last if any that were dropped was set. A
 * plain cast could round a number onto a tie, and narrowing would then round it the wrong way. After rounding
 * to odd, narrowing gives what a single rounding would. */
static inline float weir__round_to_odd(double value) {
    const uint64_t dropped = (UINT64_C(1) << 40) - 1;
    uint64_t bits = WEIR__REINTERPRET(uint64_t, double, value);
    uint64_t last_kept = bits & dropped ? dropped + 1 : 0;
    return (float)WEIR__REINTERPRET(double, uint64_t, (bits & ~dropped) | last_kept);
}
