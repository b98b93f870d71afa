#include <weir/device.h>

/* Takes as many milliseconds as it is told to, up to 5000. Any more faults the device. */
WEIR_KERNEL void dawdle(const uint32_t *ms WEIR_COUNT(1), uint32_t *y WEIR_COUNT(1) WEIR_OUT) {
    if (*ms > 5000) weir_trap();
    for (uint64_t start = weir_time_ns(); weir_time_ns() - start < *ms * 1000000ULL;) weir_sleep(200000);
    *y = *ms;
}
