#include <weir/device.h>

/* Takes as many milliseconds as it is told to, up to 60,000. Any more faults the device, and so does a
 * negative weight. */
WEIR_KERNEL void dawdle(const uint32_t *ms WEIR_COUNT(1), const float *w WEIR_COUNT(1),
                        uint32_t *y WEIR_COUNT(1) WEIR_OUT) {
    if (*ms > 60000 || *w < 0) weir_trap();
    for (uint64_t start = weir_time_ns(); weir_time_ns() - start < *ms * 1000000ULL;) weir_sleep(200000);
    *y = *ms;
}
