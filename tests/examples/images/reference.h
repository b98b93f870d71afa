/* What the image server should make of an image. */
#pragma once

#include <stdint.h>

void outline_on_host(int width, int height, const uint8_t *in, uint8_t *out);
