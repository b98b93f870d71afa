#include "width.h" /* written by project.cmake */

#include <weir/device.h>

WEIR_KERNEL void label(uint32_t class, uint8_t *new WEIR_COUNT((size_t)class *WIDTH + sizeof TEXT) WEIR_OUT) {
    (void)class;
    for (size_t i = 0; i < sizeof TEXT; i++) new[i] = (uint8_t)TEXT[i];
}
